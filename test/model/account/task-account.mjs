import assert from 'node:assert/strict';

/** Every task that was acknowledged, and is neither done nor cancelled by the owner. */
export class TaskAccount {
  #open = new Map();

  get isSettled() {
    return this.#open.size === 0;
  }

  added(id) {
    this.#open.set(id, {});
  }

  cancelled(id) {
    this.#open.get(id).mayCancel = true;
  }

  /** A handler was called. */
  started({ id }, succeeds) {
    const task = this.#open.get(id);
    assert.ok(task, `task ${id} ran after its end`);
    task.worked ||= succeeds;
  }

  /** History has a new entry. */
  recorded({ id, status }) {
    const task = this.#open.get(id);
    if (status === 'succeeded') assert.ok(task?.worked, `task ${id} succeeded without a handler`);
    else if (status === 'cancelled') assert.ok(task?.mayCancel, `task ${id} was cancelled unasked`);
    else return;
    this.#open.delete(id);
  }

  /** `shown` is what `tasks()` gives. The end of a scenario holds the site to those that wait. */
  check(shown, problems) {
    const failed = [...this.#open.keys()].filter((id) => {
      const task = shown.find((listed) => listed.id === id);
      assert.ok(task, `task ${id} was lost in silence`);
      return task.state === 'failed';
    });
    const count = new RegExp(`^${failed.length} tasks? ha(s|ve) failed`);
    const isNamed = problems.some(
      ({ kind, level, message }) => kind === 'queue' && level === 'error' && count.test(message),
    );
    assert.ok(isNamed || !failed.length, `task ${failed[0]} failed, and health is silent`);
  }
}
