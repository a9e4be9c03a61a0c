import assert from 'node:assert/strict';
import { MINUTE, RETRY_DELAY } from '../job-model.mjs';

export const LATER = 4 * MINUTE;
/** A store may count a start for a hundredth of the window longer, to keep its log short. */
const RATE_SLACK = 1.01;

/** What the manual promises of limits, debounce, retry advice and the calls on many tasks. */
export class RulesModel {
  now = Date.parse('2026-01-05T12:01:00Z');
  /** By id. */
  tasks = new Map();
  /** The time that has really passed, which a clock that is set back does not undo. */
  #elapsed = 0;
  #starts = [];

  /** `limits` has, by handler, a `concurrency`, and a `count` of starts in a `window`. */
  constructor(limits) {
    this.limits = limits;
  }

  pass(ms) {
    this.now += ms;
    this.#elapsed += Math.max(0, ms);
    // A delay that has been over need not come back when the clock is set back.
    for (const task of this.tasks.values())
      for (const one of [task, task.next]) if (one?.runAt <= this.now) one.wasDue = true;
  }

  /** Gives `added`. */
  enqueue({ id, handler, args, retries, debounce, maxWait = Infinity }) {
    const { now } = this;
    const runAt = debounce ? now + Math.min(debounce, maxWait) : 0;
    const task = { id, handler, args, retries, runAt, addedAt: now };
    Object.assign(task, { state: 'waiting', starts: 0, failures: 0 });
    const known = this.tasks.get(id);
    if (!known || known.state === 'failed') {
      this.tasks.set(id, task);
      return true;
    }
    if (!debounce) return false;
    const pending = known.starts === 0 ? known : known.next;
    if (!pending) {
      known.next = task;
      return true;
    }
    Object.assign(pending, { args, retries });
    if (pending.runAt > now) pending.runAt = Math.min(runAt, pending.addedAt + maxWait);
    return false;
  }

  /** Gives how this attempt is to end. */
  started(id, { key }) {
    const task = this.tasks.get(id);
    assert.ok(task?.state === 'waiting', `task ${id} ran, though it was ${task?.state ?? 'gone'}`);
    assert.ok(key === task.args.key, `task ${id} ran with other arguments than its latest`);
    assert.ok(task.runAt <= this.now || task.wasDue, `task ${id} ran before its time`);
    assert.ok(this.#hasPlace(task), `task ${id} ran over the concurrency limit`);
    const isRecent = ({ elapsed }, window) => elapsed > this.#elapsed - window;
    assert.ok(this.#rateAllows(task, isRecent), `task ${id} ran over the rate`);
    this.#starts.push({ handler: task.handler, at: this.now, elapsed: this.#elapsed });
    task.state = 'running';
    return task.args.outcomes[task.starts++] ?? 'success';
  }

  ended(id, outcome) {
    const task = this.tasks.get(id);
    const wait = (runAt) => Object.assign(task, { state: 'waiting', runAt, wasDue: false });
    if (outcome === 'killed') wait(0);
    else if (outcome === 'later') wait(this.now + LATER);
    else if (outcome === 'error' && task.failures < task.retries)
      wait(this.now + RETRY_DELAY * 2 ** task.failures++);
    else if (task.next) this.tasks.set(id, task.next);
    else if (outcome === 'success') this.tasks.delete(id);
    else task.state = 'failed';
  }

  /** A process with a free place has found nothing more to start. */
  settled() {
    const isRecent = ({ at }, window) => at > this.now - window * RATE_SLACK;
    for (const task of this.#matching({ state: 'waiting' })) {
      const isFree = this.#hasPlace(task) && this.#rateAllows(task, isRecent);
      assert.ok(task.runAt > this.now || !isFree, `task ${task.id} did not run`);
    }
  }

  retryTasks(filter) {
    const isHeld = ({ state, runAt }) => state === 'failed' || runAt > this.now;
    const tasks = this.#matching(filter).filter(isHeld);
    for (const task of tasks) {
      if (task.state === 'failed') task.failures = 0;
      Object.assign(task, { state: 'waiting', runAt: 0 });
    }
    return tasks.length;
  }

  cancelTasks(filter) {
    return this.#matching(filter).filter(({ id }) => this.tasks.delete(id)).length;
  }

  #matching({ state, handler }) {
    const all = [...this.tasks.values()];
    return all.filter((task) => task.state === state && task.handler === (handler ?? task.handler));
  }

  #hasPlace({ handler }) {
    const { concurrency = Infinity } = this.limits[handler] ?? {};
    return this.#matching({ state: 'running', handler }).length < concurrency;
  }

  #rateAllows({ handler }, isRecent) {
    const { count = Infinity, window } = this.limits[handler] ?? {};
    const recent = this.#starts.filter((one) => one.handler === handler && isRecent(one, window));
    return recent.length < count;
  }
}
