import { withSubject } from '../definitions/checks.js';
import { MAX_TASK_BYTES } from '../definitions/task-args.js';
import { parseTask } from '../definitions/task-input.js';
import { yieldToRequests } from '../definitions/yield-to-requests.js';
import type { Engine } from '../engine/engine.js';
import { actionOfKind, additionOf } from '../engine/tasks/records.js';
import type { WaitTarget } from '../engine/waits.js';
import type { RunRecord } from '../model/run.js';
import { type Run, viewRun } from '../model/run-view.js';
import { snapshotTasks } from '../model/snapshot.js';
import { checkKeys } from '../model/spelling.js';
import type { Enqueued, EnqueueOptions, TaskInput } from '../model/task-input.js';
import type { Folders } from '../queue/folders.js';
import type { Addition } from '../store/contract.js';
import { CommitWatch } from './commit-watch.js';
import { handlerWatch } from './handler-watch.js';

/** Of an `enqueueMany`, so many tasks are checked during the call. More would hold up visitors. */
const CHECKED_AT_ONCE = 1000;

export interface QueueSetup {
  /** Null unless there is a size limit, a pickup folder or a priority folder. */
  folders: Folders | null;
  maxTaskBytes: number | undefined;
  /** Whether a task that the caller adds is also started here. */
  startsWork(): boolean;
}

/** Adds tasks, and waits for their results. */
export class Enqueuer {
  private commits: CommitWatch | undefined;
  /** Set while an `enqueueMany` is checking its tasks, which later calls must not overtake. */
  private checking: Promise<void> | null = null;

  constructor(
    private readonly engine: Engine,
    private readonly setup: QueueSetup,
  ) {}

  async one(input: TaskInput, how?: EnqueueOptions): Promise<Enqueued | Run> {
    if (how !== undefined && transactionIn(how) !== undefined) {
      return (await this.addAll([this.parse(input, 'in a transaction')], how))[0] as Enqueued;
    }
    const { engine } = this;
    const { folders, maxTaskBytes = MAX_TASK_BYTES, startsWork } = this.setup;
    const task = parseTask(input, engine.options.root, maxTaskBytes);
    const wait = input.wait === true;
    const caller = wait ? engine.executor.caller : undefined;
    const signal = wait ? engine.executor.callerSignal : undefined;
    const addition = additionOf(task, wait, engine.now());
    const { task: record, terms, idIsNew = false } = addition;
    const { id } = record;
    // Such a task must not spill: the one that awaits it fills the queue, so room might never come.
    const isAwaitedByTask = caller?.claim.jobId === null;
    // The wait is noted first, since the task may start before the store has confirmed it.
    const forgetWait = caller && engine.cycles.addTask(caller, { ...task, id });
    try {
      if (this.checking) await this.checking;
      if (terms && folders?.holds(id)) await folders.recall([id]);
      const admission = await ((terms
        ? undefined
        : folders?.admit(task, record, isAwaitedByTask)) ?? engine.enqueue(record, terms, idIsNew));
      const added = admission !== 'duplicate';
      if (added) engine.reporter.emit('enqueued', { id });
      // `maxWait` may have made a debounced task due sooner than this one asked for.
      engine.tasks.expect(terms && !added ? engine.now() : record.runAt);
      engine.tasks.dueTimes.noteAdded(record);
      if (wait || startsWork()) engine.startTasks();
      if (!wait) return { id, added };
      const waiter = { signal, onRecorded: forgetWait };
      const result = this.result(addition, isAwaitedByTask, waiter);
      return viewRun(await engine.dispatcher.permits.lend(caller, result));
    } finally {
      forgetWait?.();
    }
  }

  async many(inputs: readonly TaskInput[], how: EnqueueOptions = {}): Promise<Enqueued[]> {
    const earlier = this.checking;
    const own = inputs.length > CHECKED_AT_ONCE ? snapshotTasks(inputs) : inputs;
    const checked = this.parseAll(own).finally(() => earlier);
    const end = () => {
      if (this.checking === checking) this.checking = null;
    };
    // It resolves only after the line below has passed the tasks on.
    const checking: Promise<void> = checked.catch(() => {}).then(end);
    this.checking = checking;
    return this.addAll(await checked, how);
  }

  /** The first tasks are checked during the call. Visitors are served between the rest. */
  private async parseAll(inputs: readonly TaskInput[]): Promise<Addition[]> {
    const additions: Addition[] = [];
    for (const [index, input] of inputs.entries()) {
      if (index >= CHECKED_AT_ONCE && index % 100 === 0) await yieldToRequests();
      try {
        additions.push(this.parse(input, 'by enqueueMany'));
      } catch (error) {
        throw withSubject(`Nothing was added, because of tasks[${index}]`, error);
      }
    }
    return additions;
  }

  private parse(input: TaskInput, where: string): Addition {
    const { engine, setup } = this;
    const task = parseTask(input, engine.options.root, setup.maxTaskBytes ?? MAX_TASK_BYTES);
    if (input.wait) throw new TypeError(`A task that is added ${where} cannot have "wait"`);
    return additionOf(task, false, engine.now());
  }

  /** These never spill, since files cannot be written all or none. */
  private async addAll(additions: Addition[], how: EnqueueOptions): Promise<Enqueued[]> {
    const { engine } = this;
    const { folders, startsWork } = this.setup;
    const transaction = transactionIn(how);
    if (transaction !== undefined && !engine.store.remote) {
      throw new TypeError('"transaction" needs a SQL store, in the database of that transaction');
    }
    if (additions.length === 0) return [];
    const spilled = additions.filter(({ task, idIsNew }) => !idIsNew && folders?.holds(task.id));
    if (spilled.length > 0) await folders?.recall(spilled.map(({ task }) => task.id));
    const admissions = await engine.enqueueAll(additions, transaction);
    const results = additions.map(({ task }, i) => ({
      id: task.id,
      added: admissions[i] === 'added',
    }));
    if (transaction !== undefined) {
      this.commits ??= new CommitWatch(engine);
      if (startsWork()) this.commits.add(additions);
      return results;
    }
    if (engine.reporter.wants('enqueued'))
      for (const { id, added } of results) if (added) engine.reporter.emit('enqueued', { id });
    engine.tasks.expect(engine.now());
    if (startsWork()) engine.startTasks();
    return results;
  }

  /** Waiting is a trigger, so that delays and other processes' deaths do not need a visitor. */
  private result(
    { task: { id, kind, addedAt }, terms }: Addition,
    isAwaitedByTask: boolean,
    waiter: Pick<WaitTarget, 'signal' | 'onRecorded'>,
  ): Promise<RunRecord> {
    const { engine } = this;
    const { folders } = this.setup;
    const isPending = async () => {
      // A task goes from the folder to the queue to history, so in this order none is missed.
      if (folders?.holds(id)) {
        if (isAwaitedByTask) await folders.recall([id]);
        return true;
      }
      const [task] = await engine.store.tasks({ id, limit: 1 });
      return task !== undefined && task.state !== 'failed' && !(task.overrun && !task.successor);
    };
    const lastRun = async () => (await engine.store.runs({ id, jobId: null, limit: 1 }))[0];
    const checkHandler = handlerWatch(engine, actionOfKind(kind), `Task "${id}"`);
    return engine.waits.until({
      ...waiter,
      id,
      // A run that had begun before a debounced enqueue does not have its arguments.
      accepts: (run, isLast) =>
        run.jobId === null && isLast && (!terms || run.scheduledAt > addedAt),
      find: async () => {
        if (engine.executor.isRunningTask(id)) return undefined;
        const run = await isPending()
          .then((pending) => (pending ? null : lastRun()))
          // The task is stored, so a fault of the store only makes the wait longer.
          .catch(() => null);
        if (run) return run;
        if (run === undefined) {
          throw new Error(`Task "${id}" has ended, and its result has left the history`);
        }
        await checkHandler?.();
        folders?.roomMade();
        engine.startTasks();
        return undefined;
      },
    });
  }
}

function transactionIn(how: EnqueueOptions): unknown {
  const unknown = (key: string, hint: string) =>
    new TypeError(
      `There is no option "${key}" for adding tasks.${hint || ' Pass { transaction }.'}`,
    );
  if (typeof how !== 'object' || how === null) return undefined;
  checkKeys(how, ['transaction'], unknown);
  return how.transaction;
}
