import assert from 'node:assert/strict';
import { distinct, RETRY_DELAY } from './job-model.mjs';

const OVER = { over: true };

/** What the manual promises of tasks. Like a job, each keeps every state that it could be in. */
export class QueueModel {
  /** In the order added. */
  tasks = [];
  /** The latest that the clock has shown: a delay that was over then need not come back. */
  #latest = 0;

  constructor(sizeLimit) {
    this.sizeLimit = sizeLimit;
  }

  /** Whether the id is waiting: true, false, or undefined if a crash has left that open. */
  holds(id) {
    const states = this.tasks.findLast((task) => task.id === id)?.states ?? [OVER];
    if (states.every(({ over }) => over)) return false;
    return states.some(({ over }) => over) ? undefined : true;
  }

  /** Until it is acknowledged, it may or may not be there. */
  offered(input, runAt) {
    const states = [{ failures: 0, notBefore: runAt }, OVER];
    const task = { ...input, states, attempt: 0, starts: 0, unrecorded: [] };
    this.tasks.push(task);
    return task;
  }

  acknowledged(task) {
    if (task.starts === 0) task.states = task.states.filter(({ over }) => !over);
  }

  passed(now) {
    this.#latest = Math.max(this.#latest, now);
  }

  /** Gives whether this attempt is to fail. */
  started({ key, attempt }, now, checkPriority) {
    const task = this.tasks.find((known) => known.key === key);
    assert.ok(task, `task ${key} ran, though its id was waiting already`);
    assert.ok(attempt > task.attempt, `attempt ${attempt} of task ${key} was claimed twice`);
    task.attempt = attempt;
    task.unrecorded = task.states.filter((s) => !s.over && s.notBefore <= this.#latest);
    assert.ok(task.unrecorded.length > 0, `task ${key} ran in ${JSON.stringify(task.states)}`);
    for (const earlier of this.#before(task)) {
      earlier.states = earlier.states.filter(({ over }) => over);
      assert.ok(earlier.states.length > 0, `task ${key} overtook ${earlier.key} in its group`);
    }
    const better = this.tasks.find((other) => this.#outranks(other, task, now));
    if (checkPriority) assert.ok(!better, `task ${key} ran before ${better?.key}`);

    const fails = task.starts++ < task.fails;
    task.states = task.unrecorded.map(({ failures }) =>
      fails && failures < task.retries
        ? { failures: failures + 1, notBefore: now + RETRY_DELAY * 2 ** failures }
        : OVER,
    );
    return fails;
  }

  recorded(id) {
    for (const task of this.tasks) if (task.id === id) task.unrecorded = [];
  }

  crashed() {
    for (const task of this.tasks) {
      task.states = distinct([...task.states, ...task.unrecorded]);
      task.unrecorded = [];
    }
  }

  /** A visit has done all that it will. */
  settled(now) {
    for (const task of this.tasks) {
      task.unrecorded = [];
      const others = this.tasks.filter((other) => other !== task && !isOver(other));
      const noRoom = this.#maySpill(task) && others.length >= this.sizeLimit;
      if (noRoom || !this.#before(task).every(isOver)) continue;
      task.states = task.states.filter((state) => state.over || state.notBefore > now);
      assert.ok(task.states.length > 0, `task ${task.key} did not run`);
    }
  }

  /** The product has no task left. */
  drained() {
    const lost = this.tasks.find(({ states }) => !states.some(({ over }) => over));
    assert.ok(!lost, `task ${lost?.key} was lost`);
  }

  #before(task) {
    const earlier = this.tasks.slice(0, this.tasks.indexOf(task));
    return earlier.filter(({ group }) => group !== undefined && group === task.group);
  }

  #maySpill({ priority, group }) {
    return this.sizeLimit !== undefined && priority < 3 && group === undefined;
  }

  #outranks(other, task, now) {
    const ready = other.states.every((state) => !state.over && state.notBefore <= now);
    if (!ready || !this.#before(other).every(isOver)) return false;
    const earlier = other.priority === task.priority && other.key < task.key;
    // A spilled task gives way to those in the queue, but not to one that could spill after it.
    if (this.#maySpill(other)) return earlier && this.#maySpill(task);
    return earlier || other.priority > task.priority;
  }
}

const isOver = ({ states }) => states.every(({ over }) => over);
