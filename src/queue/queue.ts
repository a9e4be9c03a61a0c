import type { Engine } from '../engine/engine.js';
import { CANCELLED, type Run, viewRun } from '../engine/run-view.js';
import { bodyOf, newTaskRecord, taskRun } from '../engine/tasks/records.js';
import { refusal } from '../model/refusal.js';
import type { Task } from '../model/task.js';
import type { Page, TaskRecord } from '../store/contract.js';
import type { Folders } from './folders.js';
import type { QueuedTask } from './views.js';
import { Waiters } from './waiters.js';

/** A task is started on what the last look saw, unless that is older than this. */
const FRESH_MS = 1000;

export interface QueueSetup {
  /** Null unless there is a size limit, a pickup folder or a priority folder. */
  folders: Folders | null;
  /** Whether adding a task also starts it here. */
  isActive(): boolean;
}

/** What callers do to tasks. */
export class Queue {
  private kicked = false;
  private readonly waiters = new Waiters();

  constructor(
    private readonly engine: Engine,
    private readonly setup: QueueSetup,
  ) {
    engine.dispatcher.tasks.onFinished = (run) => {
      if (!engine.waits.isEmpty) engine.waits.settle(`task:${run.id}`, run);
      setup.folders?.roomMade();
    };
  }

  async add(task: Task, wait: boolean): Promise<{ id: string } | Run> {
    const { engine, setup } = this;
    const callers = wait ? engine.runner.callers() : [];
    const caller = callers.find((run) => run.traced);
    if (caller) this.waiters.check(caller, task);
    const record = newTaskRecord(task, wait, engine.now());
    // A task that waits fills the queue too, so room for the one that it needs might never come.
    const needed = caller?.facts.jobId === null;
    const adding =
      setup.folders?.admit(task, record, needed) ??
      engine.mirror.store.enqueue(record, undefined, task.id === null);
    // The task may start before the store has confirmed it.
    const forget = caller && this.waiters.add(caller, record.id);
    const admission = await adding.catch((error) => {
      forget?.();
      engine.storeFailed(error);
      throw error;
    });
    if (admission !== 'duplicate') engine.reporter.emit('enqueued', { id: record.id });
    if (wait || setup.isActive()) this.kick(record.runAt);
    if (!wait) return { id: record.id };
    const repay = engine.dispatcher.lend(callers);
    return viewRun(await this.result(record, needed).finally(repay).finally(forget));
  }

  async list(query: Page & { state?: QueuedTask['state'] }): Promise<QueuedTask[]> {
    const { viewTask } = require('./views.js') as typeof import('./views.js');
    const { store } = this.engine.mirror;
    const { state, limit, offset = 0 } = query;
    const views: QueuedTask[] = [];
    for (const task of state === 'spilled' ? [] : await store.tasks({ state, limit, offset })) {
      const run = task.state === 'failed' ? await this.lastRun(task.id) : undefined;
      views.push(viewTask(task, run?.error));
    }
    const { folders } = this.setup;
    if (!folders || views.length === limit || (state ?? 'spilled') !== 'spilled') return views;
    const { waiting, running, failed } = (await store.inspect()).tasks;
    const skipped = state ? offset : Math.max(0, offset - waiting - running - failed);
    const spilled = await folders.spilled(skipped, limit - views.length);
    return [...views, ...spilled.map((task) => ({ ...viewTask(task), state: 'spilled' as const }))];
  }

  async retry(id: string): Promise<void> {
    if (await this.setup.folders?.holds(id)) await this.setup.folders?.recall(id);
    const state = await this.engine.mirror.store.steerTask(id, { type: 'retry' });
    if (state === null) throw unknown(id);
    if (state === 'running') throw refusal('conflict', `Task "${id}" is running already`);
    if (this.setup.isActive()) this.kick(0);
  }

  async cancel(id: string): Promise<void> {
    const { mirror, reporter, now, waits } = this.engine;
    let [task] = await mirror.store.tasks({ id, limit: 1 });
    // A spilled task is brought in first, so that it ends in the same way as any other.
    if (task === undefined && this.setup.folders) {
      await this.setup.folders.recall(id);
      [task] = await mirror.store.tasks({ id, limit: 1 });
    }
    if (task === undefined) throw unknown(id);
    const run = taskRun(task, bodyOf(task), CANCELLED, 'manual', now());
    const state = await mirror.store.steerTask(id, { type: 'cancel', run });
    if (state === null) throw unknown(id);
    if (state === 'running') return mirror.poll();
    reporter.run(run);
    waits.settle(`task:${id}`, run);
    if (this.setup.isActive()) this.kick(0);
  }

  /** Starts due tasks, but no jobs: the caller may be a request whose response is still to come. */
  kick(runAt: number): void {
    const { engine } = this;
    const { tasks } = engine.dispatcher;
    if (!engine.setup.executes) return;
    tasks.nextAt = Math.min(tasks.nextAt, runAt);
    if (this.kicked) return;
    this.kicked = true;
    engine.setup.traffic.busy = true;
    const start = async () => {
      const stale = performance.now() - engine.lookedAt > FRESH_MS || engine.setup.fault.problem;
      if (stale && !engine.dispatcher.closed) await engine.look().catch(() => {});
      this.kicked = false;
      tasks.by = 'enqueue';
      tasks.want();
      engine.dispatcher.fill();
    };
    engine.setup.detached(() => setImmediate(start));
  }

  private async lastRun(id: string) {
    return (await this.engine.mirror.store.runs({ id, jobId: null, limit: 1 }))[0];
  }

  /** Waiting is a trigger, so that delays and other processes' deaths do not need a visitor. */
  private result({ id }: TaskRecord, needed: boolean) {
    const { mirror, waits } = this.engine;
    const find = async () => {
      // In this order, a task that moves on meanwhile is still found at its next station.
      if (await this.setup.folders?.holds(id)) {
        if (needed) await this.setup.folders?.recall(id);
        return null;
      }
      const [task] = await mirror.store.tasks({ id, limit: 1 });
      if (task && task.state !== 'failed') return null;
      return this.lastRun(id);
    };
    return waits.until(`task:${id}`, async () => {
      // The task is stored, so a fault of the store only makes the wait longer.
      const run = await find().catch(() => null);
      if (run === undefined)
        throw new Error(`Task "${id}" has ended, and its result has left the history`);
      if (run !== null) return run;
      this.setup.folders?.roomMade();
      this.kick(0);
      return undefined;
    });
  }
}

function unknown(id: string): Error {
  return refusal('unknown', `There is no task "${id}" in the queue`);
}
