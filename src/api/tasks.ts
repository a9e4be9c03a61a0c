import { MAX_TASK_BYTES, parseTask } from '../definitions/task-input.js';
import type { Engine } from '../engine/engine.js';
import { bodyOf, factsOf, isSleeping, newTaskRecord } from '../engine/tasks/records.js';
import type { TaskInput } from '../model/inputs.js';
import { refusal } from '../model/refusal.js';
import { CANCELLED, type RunRecord, runRecord } from '../model/run.js';
import { type Run, viewRun } from '../model/run-view.js';
import type { Folders } from '../queue/folders.js';
import type { TaskRecord } from '../store/contract.js';
import { checkQuery } from './query.js';
import type { QueuedTask, TasksQuery } from './types.js';
import { viewTask } from './views.js';

export interface TasksOptions {
  /** Null unless there is a size limit, a pickup folder or a priority folder. */
  folders: Folders | null;
  maxTaskBytes: number | undefined;
  /** Whether a task that the caller adds is also started here. */
  startsWork(): boolean;
}

/** What callers do to tasks. */
export class Tasks {
  constructor(
    private readonly engine: Engine,
    private readonly options: TasksOptions,
  ) {}

  async enqueue(input: TaskInput): Promise<{ id: string } | Run> {
    const { engine } = this;
    const { folders, maxTaskBytes = MAX_TASK_BYTES, startsWork } = this.options;
    const task = parseTask(input, engine.options.root, maxTaskBytes);
    const wait = input.wait === true;
    const caller = wait ? engine.executor.caller : undefined;
    if (caller) engine.cycles.check(caller, task);
    const record = newTaskRecord(task, wait, engine.now());
    const { id } = record;
    // A task that waits fills the queue too, so room for the one that it needs might never come.
    const isNeeded = caller?.claim.jobId === null;
    // The task may start before the store has confirmed it.
    const forgetWait = caller && engine.cycles.add(caller, id);
    try {
      const admission = await (folders?.admit(task, record, isNeeded) ??
        engine.enqueue(record, undefined, task.id === null));
      if (admission !== 'duplicate') engine.reporter.emit('enqueued', { id });
      engine.tasks.expect(record.runAt);
      if (wait || startsWork()) engine.startTasks();
      if (!wait) return { id };
      return viewRun(await engine.dispatcher.permits.lend(caller, this.result(id, isNeeded)));
    } finally {
      forgetWait?.();
    }
  }

  async find(query: TasksQuery): Promise<QueuedTask[]> {
    const { state, limit, offset } = checkQuery(query, ['state'], 1000);
    const { store } = this.engine;
    const { follow } = this.engine.options;
    const views: QueuedTask[] = [];
    for (const task of state === 'spilled' ? [] : await store.tasks({ state, limit, offset })) {
      views.push(viewTask(task, follow, task.state === 'failed' ? await this.errorOf(task) : null));
    }
    const { folders } = this.options;
    if (!folders || views.length === limit || (state ?? 'spilled') !== 'spilled') return views;
    const { waiting, running, failed } = (await store.inspect()).tasks;
    const skipped = state ? offset : Math.max(0, offset - waiting - running - failed);
    const spilled = await folders.spilled(skipped, limit - views.length);
    return [
      ...views,
      ...spilled.map((task) => ({ ...viewTask(task, follow), state: 'spilled' as const })),
    ];
  }

  async retry(id: string): Promise<void> {
    const { folders, startsWork } = this.options;
    if (folders?.holds(id)) await folders.recall(id);
    const [task] = await this.engine.store.tasks({ id, limit: 1 });
    if (task && isSleeping(task, this.engine.now())) {
      const until = new Date(task.runAt).toISOString();
      throw refusal('conflict', `Task "${id}" sleeps until ${until}. Wait, or cancel it`);
    }
    const state = await this.engine.store.steerTask(id, { type: 'retry' });
    if (state === null) throw unknown(id);
    if (state === 'running') throw refusal('conflict', `Task "${id}" is running already`);
    await this.noteRetry();
    if (startsWork()) this.engine.startTasks();
  }

  async cancel(id: string): Promise<void> {
    const { store, poller, reporter, now, waits } = this.engine;
    const { folders, startsWork } = this.options;
    let [task] = await store.tasks({ id, limit: 1 });
    // A spilled task is brought in first, so that it ends in the same way as any other.
    if (task === undefined && folders) {
      await folders.recall(id);
      [task] = await store.tasks({ id, limit: 1 });
    }
    if (task === undefined) throw unknown(id);
    const run = runRecord(factsOf(task, bodyOf(task), 'manual'), CANCELLED, now());
    const state = await store.steerTask(id, { type: 'cancel', run });
    if (state === null) throw unknown(id);
    if (state === 'running') return poller.poll();
    reporter.run(run);
    waits.recorded(run, true);
    if (startsWork()) this.engine.startTasks();
  }

  /** A retried task looks as old as when it was added, and must not count as overdue at once. */
  private async noteRetry(): Promise<void> {
    const { poller, now } = this.engine;
    const isNoted = Math.abs(now() - (poller.settings.retriedAt ?? -Infinity)) < 60_000;
    if (!isNoted) await poller.configure({ retriedAt: now() });
  }

  /** A task that failed in format 1 has its error only in history. */
  private async errorOf({ id, notes }: TaskRecord): Promise<string | null> {
    return notes?.error ?? (await this.lastRun(id))?.error ?? null;
  }

  private async lastRun(id: string): Promise<RunRecord | undefined> {
    return (await this.engine.store.runs({ id, jobId: null, limit: 1 }))[0];
  }

  /** Waiting is a trigger, so that delays and other processes' deaths do not need a visitor. */
  private result(id: string, isNeeded: boolean): Promise<RunRecord> {
    const { engine } = this;
    const { folders } = this.options;
    const isPending = async () => {
      // In this order, a task that moves on meanwhile is still found at its next station.
      if (folders?.holds(id)) {
        if (isNeeded) await folders.recall(id);
        return true;
      }
      const [task] = await engine.store.tasks({ id, limit: 1 });
      return task !== undefined && task.state !== 'failed' && !(task.overrun && !task.successor);
    };
    return engine.waits.until({
      id,
      accepts: (run, isLast) => run.jobId === null && isLast,
      find: async () => {
        const run = await isPending()
          .then((pending) => (pending ? null : this.lastRun(id)))
          // The task is stored, so a fault of the store only makes the wait longer.
          .catch(() => null);
        if (run) return run;
        if (run === undefined) {
          throw new Error(`Task "${id}" has ended, and its result has left the history`);
        }
        folders?.roomMade();
        engine.startTasks();
        return undefined;
      },
    });
  }
}

function unknown(id: string): Error {
  return refusal('unknown', `There is no task "${id}" in the queue`);
}
