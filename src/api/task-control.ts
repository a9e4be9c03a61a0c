import type { Engine } from '../engine/engine.js';
import { bodyOf, factsOf, isSleeping } from '../engine/tasks/records.js';
import { refusal } from '../model/refusal.js';
import { cancellationOf } from '../model/run.js';
import type { TaskRecord, TaskState } from '../store/contract.js';
import { taskPages } from '../store/task-pages.js';
import { recordsCancel } from '../store/transitions.js';
import type { QueueSetup } from './enqueuer.js';
import { checkFilterForChange } from './query.js';
import type { TaskCounts } from './task-counts.js';
import { FILTERS, queryOf, spilledTasks } from './task-filter.js';
import { checkTaskId } from './task-id.js';
import type { TaskFilter } from './types.js';

const RECALLED_AT_ONCE = 100;
/**
 * A spilled task enters the queue to be cancelled, and is held there so that no worker takes it
 * first. If this process dies in between, the task runs this much later.
 */
const HOLD_MS = 60_000;
/** A task may return to a state behind a pass, as a retry does, and then needs another. */
const MAX_PASSES = 20;

/** Retries and cancels tasks, one by one or by a filter. */
export class TaskControl {
  constructor(
    private readonly engine: Engine,
    private readonly setup: QueueSetup,
    private readonly counts: TaskCounts,
  ) {}

  async retry(id: string): Promise<void> {
    checkTaskId('retryTask', id);
    const task = await this.stored(id);
    if (isSleeping(task, this.engine.now())) {
      const until = new Date(task.runAt).toISOString();
      throw refusal('conflict', `Task "${id}" sleeps until ${until}. Wait, or cancel it`);
    }
    const state = await this.engine.store.steerTask(id, { type: 'retry' });
    if (state === null) throw unknown(id);
    if (state === 'running') throw refusal('conflict', `Task "${id}" is running already`);
    await this.retried();
  }

  async cancel(id: string): Promise<void> {
    checkTaskId('cancelTask', id);
    if ((await this.cancelOne(await this.stored(id, HOLD_MS))) === null) throw unknown(id);
    await this.pollAndStart();
  }

  /** Failed tasks by default. Of waiting ones, it makes those due that are delayed. */
  async retryAll(given: TaskFilter): Promise<number> {
    const { state = 'failed', ...filter } = checkFilterForChange(given, FILTERS, 'retryTasks');
    if (state === 'running' || state === 'spilled') return 0;
    const { store, now } = this.engine;
    // A task that fails again meanwhile comes round once more, behind all that were there before.
    const limit = await this.counts.stored(filter, state);
    const isHeld = (task: TaskRecord) => task.runAt > now() && !isSleeping(task, now());
    let count = 0;
    for await (const page of taskPages(store, { ...queryOf(filter), state, limit })) {
      const tasks = state === 'failed' ? page : page.filter(isHeld);
      const found = tasks.map(({ id }) => store.steerTask(id, { type: 'retry', only: state }));
      count += (await Promise.all(found)).filter((was) => was === state).length;
    }
    if (count > 0) await this.retried();
    return count;
  }

  async cancelAll(given: TaskFilter): Promise<number> {
    const { state, ...filter } = checkFilterForChange(given, FILTERS, 'cancelTasks');
    let count = 0;
    // Those that are further from starting go first, as each that goes may let another start.
    if ((state ?? 'spilled') === 'spilled') count += await this.cancelSpilled(filter);
    for (const each of ['waiting', 'running', 'failed'] as const) {
      if ((state ?? each) === each) count += await this.cancelStored(filter, each);
    }
    // A run that was ending meanwhile may have left a retry.
    if (state === undefined) count += await this.cancelStored(filter, 'waiting');
    await this.pollAndStart();
    return count;
  }

  private async cancelStored(filter: TaskFilter, state: TaskState): Promise<number> {
    let count = 0;
    for (let passes = 0, before = -1; count > before && passes < MAX_PASSES; passes++) {
      before = count;
      for await (const page of taskPages(this.engine.store, { ...queryOf(filter), state })) {
        const tasks = page.filter(({ cancelling }) => !cancelling);
        const found = await Promise.all(tasks.map((task) => this.cancelOne(task, state)));
        count += found.filter((was) => was === state).length;
      }
    }
    return count;
  }

  /** Spilled tasks are moved into the queue first, so that they end in the same way as any other. */
  private async cancelSpilled(filter: TaskFilter): Promise<number> {
    const ids: string[] = [];
    for await (const { id } of spilledTasks(this.setup.folders, filter)) ids.push(id);
    let count = 0;
    for (let start = 0; start < ids.length; start += RECALLED_AT_ONCE) {
      const some = ids.slice(start, start + RECALLED_AT_ONCE);
      await this.setup.folders?.recall(some, HOLD_MS);
      const cancel = async (id: string) => {
        const [task] = await this.engine.store.tasks({ id, limit: 1 });
        return task && this.cancelOne(task);
      };
      count += (await Promise.all(some.map(cancel))).filter(Boolean).length;
    }
    return count;
  }

  /** Gives the state in which the task was found. */
  private async cancelOne(task: TaskRecord, only?: TaskState): Promise<TaskState | null> {
    const { store, reporter, waits, now } = this.engine;
    const run = cancellationOf(factsOf(task, bodyOf(task), 'manual'), task.notes ?? {}, now());
    const state = await store.steerTask(task.id, { type: 'cancel', run, only });
    if (state === null || state !== (only ?? state)) return state;
    if (state === 'running' && (task.state !== state || !recordsCancel(task))) return state;
    reporter.run(run);
    waits.recorded(run, true);
    return state;
  }

  private async stored(id: string, holdMs = 0): Promise<TaskRecord> {
    const { folders } = this.setup;
    if (folders?.holds(id)) await folders.recall([id], holdMs);
    const [task] = await this.engine.store.tasks({ id, limit: 1 });
    if (task === undefined) throw unknown(id);
    return task;
  }

  private async pollAndStart(): Promise<void> {
    // The poll stops this process's cancelled runs, and shows what is left to wait for.
    await this.engine.poller.poll();
    if (this.setup.startsWork()) this.engine.startTasks();
  }

  /** A retried task looks as old as when it was added, and must not count as overdue at once. */
  private async retried(): Promise<void> {
    const { poller, now } = this.engine;
    const isNoted = Math.abs(now() - (poller.settings.retriedAt ?? -Infinity)) < 60_000;
    if (!isNoted) await poller.configure({ retriedAt: now() });
    await this.pollAndStart();
  }
}

function unknown(id: string): Error {
  return refusal('unknown', `There is no task "${id}" in the queue`);
}
