import { EventEmitter } from 'node:events';
import type { Api } from './api/api.js';
import type * as Shape from './api/types.js';
import { isBuildPhase } from './build-phase.js';
import { detached } from './detached.js';
import { Gate } from './gate.js';
import type { Middleware } from './model/action.js';
import { checkCallOptions } from './model/call-options.js';
import type { EditInput, ScheduleInput } from './model/inputs.js';
import { logLine } from './model/log.js';
import { messageOf } from './model/problem.js';
import { checkRecord, notThat } from './model/record.js';
import type { Trigger } from './model/run.js';
import type { Run } from './model/run-view.js';
import { snapshotTasks } from './model/snapshot.js';
import type { Enqueued, EnqueueOptions, TaskInput } from './model/task-input.js';
import type { Handlers, Options } from './options.js';
import type { Origin } from './runtime/facade.js';
import type { Runtime } from './runtime/runtime.js';
import type { Duration } from './schedule/types.js';

const cannotStart = (error: unknown) => `Nothing can start for now: ${messageOf(error)}`;
const wrongOptions = (how: unknown) =>
  new TypeError(`The options for adding tasks are { transaction }${notThat(how)}`);

/**
 * A site's jobs and tasks. This file is loaded before the site can answer, so it only forwards:
 * all else is loaded when first needed.
 */
export class Cron<
  Context = unknown,
  Named extends Handlers<Context> = Handlers<Context>,
> extends EventEmitter<Shape.Events> {
  /** For adapters. */
  readonly gate: Gate;
  /** What it was made with, for tools. Reading them opens no store. */
  readonly options: Readonly<Options & { root: string }>;
  private loaded: Runtime | undefined;
  private loading: Promise<Runtime> | undefined;
  /** Enqueues that are waiting for the store to open, which later ones must not overtake. */
  private readonly early = new Set<unknown>();
  private readonly middleware: Middleware[] = [];
  private lastFailure = '';
  /** After a hot reload, `loaded` is the runtime of the newest cron. */
  private isReplaced = false;
  private readonly isBuilding = isBuildPhase();

  /** @internal */
  constructor(
    options: Options & { root: string },
    private readonly origin?: Origin,
  ) {
    super();
    this.options = options;
    const { isBuilding } = this;
    this.gate = new Gate(
      options.now,
      (by, budget) => (isBuilding ? Promise.resolve() : this.wake(by, budget)),
      (challenge) =>
        this.withRuntime(
          (runtime) => runtime.answerPing(challenge),
          () => null,
        ),
    );
    if (origin || (options.timer && !options.guest && !isBuilding)) this.loadIn(0);
  }

  /** Wraps every attempt that this process makes, as Koa middleware wraps a request. */
  use(middleware: Middleware<Context>): this {
    if (typeof middleware !== 'function') throw new TypeError('use takes a function (run, next)');
    this.middleware.push(middleware as Middleware);
    return this;
  }

  /** Loads and registers the definitions. Rejects with every error found. Calling it is optional. */
  async ready(): Promise<void> {
    return this.call((api) => api.ready());
  }

  /** A trigger. Resolves when nothing is due or running in this process. */
  async runDue(): Promise<void> {
    return this.withRuntime((runtime) => runtime.runDue());
  }

  /** Runs whatever comes due, and keeps the process alive, until `close()`. */
  async work(): Promise<void> {
    return this.withRuntime((runtime) => runtime.work());
  }

  async jobs(query: Shape.JobQuery = {}): Promise<Shape.JobInfo[]> {
    return this.call((api) => api.jobs.find(query));
  }

  /** Null if there is no such job. */
  async job(id: string): Promise<Shape.JobDetails | null> {
    return this.call((api) => api.jobs.get(id));
  }

  /** The job's coming slots, disabled or not. With `apart`, those closer together are left out. */
  async upcoming(id: string, query: Shape.UpcomingQuery = {}): Promise<Date[]> {
    return this.call((api) => api.jobs.upcoming(id, query));
  }

  /** Runs in progress, then history, newest first. */
  async runs(query: Shape.RunsQuery = {}): Promise<Run[]> {
    return this.call((api) => api.runs(query));
  }

  async enable(id: string): Promise<void> {
    return this.call((api) => api.control.toggle(id, true));
  }

  async disable(id: string): Promise<void> {
    return this.call((api) => api.control.toggle(id, false));
  }

  /** Overrides the given settings until `reset`. */
  async edit(id: string, changes: EditInput): Promise<void> {
    return this.call((api) => api.control.edit(id, changes));
  }

  /** Drops the job's edits and its toggle. */
  async reset(id: string): Promise<void> {
    return this.call((api) => api.control.reset(id));
  }

  /** Runs the job once, even if it is disabled, and resolves with that attempt. No slot is used up. */
  runNow(id: string, how?: Shape.RunNowOptions & { wait?: true }): Promise<Run>;
  /** Resolves as soon as the request is on disk. */
  runNow(id: string, how: Shape.RunNowOptions): Promise<{ id: string }>;
  async runNow(id: string, how: Shape.RunNowOptions = {}): Promise<{ id: string }> {
    return this.call((api) => api.jobRuns.runNow(id, how));
  }

  /** Runs the job's failed slots again, in order. With `wait: false` it only asks for that. */
  async retryFailed(id: string, how: { wait?: boolean } = {}): Promise<void> {
    checkCallOptions('retryFailed', how, ['wait']);
    return this.call((api) => api.jobRuns.retryFailed(id, how.wait ?? true));
  }

  /** Accepts the job's failures, so that `health()` no longer reports them. */
  async dismissFailed(id: string): Promise<void> {
    return this.call((api) => api.jobRuns.dismissFailed(id));
  }

  /** Aborts the job's present run, and drops any retry of it. With `runId`, only if it is that run. */
  async cancelRun(id: string, how: Shape.CancelRunOptions = {}): Promise<void> {
    return this.call((api) => api.jobRuns.cancelRun(id, how));
  }

  /** Makes a job that is kept in the store. It is also a trigger. */
  async schedule(job: ScheduleInput<Context>): Promise<{ id: string }> {
    return this.call((api) => api.control.schedule(job as ScheduleInput));
  }

  /** Removes a job that `schedule` made. A run in progress finishes. */
  async remove(id: string): Promise<void> {
    return this.call((api) => api.control.remove(id));
  }

  /** Resolves with the task's last run. */
  enqueue(task: Shape.TaskFor<Named> & { wait: true }): Promise<Run>;
  /** Resolves once the task is on disk, or written in the transaction. */
  enqueue(task: Shape.TaskFor<Named>, how?: EnqueueOptions): Promise<Enqueued>;
  enqueue(task: TaskInput, how?: EnqueueOptions): Promise<{ id: string }> {
    if (notThat(how)) return Promise.reject(wrongOptions(how));
    return this.inOrder(task, (api, given) => api.enqueue.one(given, how));
  }

  /** Adds all of them or none, with one sync. Past the first 1,000, change none until it resolves. */
  async enqueueMany(
    tasks: readonly Shape.TaskFor<Named>[],
    how?: EnqueueOptions,
  ): Promise<Enqueued[]> {
    if (notThat(how)) throw wrongOptions(how);
    if (!Array.isArray(tasks))
      throw new TypeError(`enqueueMany takes an array of tasks${notThat(tasks)}`);
    return this.inOrder(tasks, (api, given) => api.enqueue.many(given, how));
  }

  /** In the order added, with spilled tasks last. */
  async tasks(query: Shape.TasksQuery = {}): Promise<Shape.QueuedTask[]> {
    return this.call((api) => api.tasks.find(query));
  }

  /** How many tasks match. */
  async countTasks(filter: Shape.TaskFilter = {}): Promise<number> {
    return this.call((api) => api.taskCounts.count(filter));
  }

  /** Counts and limits, for each handler and each other type of task. */
  async queue(how: Shape.CountOptions = {}): Promise<Shape.QueueSummary[]> {
    checkCallOptions('queue', how, ['countsMaxAge']);
    return this.call((api) => api.taskCounts.summaries(how.countsMaxAge ?? 0));
  }

  /** One task with its arguments, or null if it is not in the queue. */
  async task(id: string): Promise<Shape.TaskDetails | null> {
    return this.call((api) => api.tasks.get(id));
  }

  /** Queues a failed task again, or makes a delayed one due now. */
  async retryTask(id: string): Promise<void> {
    return this.call((api) => api.taskControl.retry(id));
  }

  /** The same for all that match, by default the failed ones. Gives their number. */
  async retryTasks(filter: Shape.TaskFilter = {}): Promise<number> {
    return this.call((api) => api.taskControl.retryAll(filter));
  }

  /** Removes a task, and aborts it if it is running. */
  async cancelTask(id: string): Promise<void> {
    return this.call((api) => api.taskControl.cancel(id));
  }

  /** The same for all that match. Gives their number. */
  async cancelTasks(filter: Shape.TaskFilter): Promise<number> {
    return this.call((api) => api.taskControl.cancelAll(filter));
  }

  /** No process starts a job or task until `resume`. Runs in progress end at their next save. */
  async pause(): Promise<void> {
    return this.call((api) => api.pause(true));
  }

  async resume(): Promise<void> {
    return this.call((api) => api.pause(false));
  }

  async status(how: Shape.CountOptions = {}): Promise<Shape.Status> {
    checkCallOptions('status', how, ['countsMaxAge']);
    return this.call((api) => api.status(how.countsMaxAge ?? 0));
  }

  /** `ok` is false if any problem's level is `error`. It never rejects. */
  async health(): Promise<Shape.Health> {
    try {
      return await this.withRuntime((runtime) => runtime.health());
    } catch (error) {
      const message = cannotStart(error);
      return { ok: false, problems: [{ level: 'error', kind: 'store', message }] };
    }
  }

  /**
   * Adds the jobs, tasks and history of the former store that `health()` reports to this one, while
   * the site runs. If it reports several, name one by its folder. After a kill, call it again.
   */
  async takeOverStore(folder?: string): Promise<Shape.TakeOverReport> {
    return this.call((api) => api.formerStores.takeOver(folder));
  }

  /** Ends the report of that former store, or of all, and gives their folders. No file is deleted. */
  async dismissStore(folder?: string): Promise<string[]> {
    return this.call((api) => api.formerStores.dismiss(folder));
  }

  /** Sends an alert that is marked as a test through each channel now, and says how each fared. */
  async testAlert(): Promise<Shape.AlertTest[]> {
    return this.call((api) => api.testAlert());
  }

  /** True for one caller in all of the site's processes, until the key expires or is released. */
  async claimKey(key: string, how: Shape.ClaimKeyOptions = {}): Promise<boolean> {
    return this.call((api) => api.claimKey(key, how));
  }

  async releaseKey(key: string): Promise<void> {
    return this.call((api) => api.releaseKey(key));
  }

  /** An HMAC under a random key that the store keeps, so it is the same in all of a site's processes. */
  async sign(text: string): Promise<string> {
    return this.call((api) => api.sign(text));
  }

  /**
   * Stops claiming, waits for runs to end or to reach a save, and releases everything. Runs that
   * outlast `timeout` are aborted.
   */
  async close(how: { timeout?: Duration } = {}): Promise<void> {
    // As a listener, it is given a signal's name or an exit code.
    if (notThat(how)) checkRecord(how, 'close takes its options as an object');
    const { timeout } = how;
    if (!this.isReplaced) return this.withRuntime((runtime) => runtime.close(timeout));
  }

  /** Never rejects, though a deploy may have taken away the files that are still to be loaded. */
  private wake(by: Trigger, budget: number | undefined): Promise<void> {
    // Until the runtime has looked, further visitors have nothing to add.
    this.gate.setDueAt(Infinity);
    return this.withRuntime(
      (runtime) => runtime.wake(by, budget),
      (error) => this.report(error),
    );
  }

  /** With the `timer` option, and to replace an earlier cron, the runtime has to be loaded though nobody calls. */
  private loadIn(ms: number): void {
    const tryAgain = (error: unknown) => {
      this.report(error);
      this.loadIn(this.gate.lookEveryMs);
    };
    setTimeout(() => this.runtime().catch(tryAgain), ms).unref();
  }

  private report(error: unknown): void {
    const message = cannotStart(error);
    if (message !== this.lastFailure) logLine(this.options.logger ?? console, 'error', message);
    this.lastFailure = message;
  }

  /** Adds tasks in the order of the calls, and as they were then, even while the store is opening. */
  private inOrder<Given, T>(given: Given, add: (api: Api, given: Given) => Promise<T>): Promise<T> {
    const runtime = this.loaded;
    const open = this.early.size === 0 && runtime?.openApi;
    return open ? runtime.calls.add(add(open, given)) : this.onceOpen(given, add);
  }

  private async onceOpen<Given, T>(given: Given, add: (api: Api, given: Given) => Promise<T>) {
    const copy = snapshotTasks(given);
    const addCopy = (api: Api) => {
      this.early.delete(addCopy);
      return add(api, copy);
    };
    this.early.add(addCopy);
    return this.call(addCopy).finally(() => this.early.delete(addCopy));
  }

  private call<T>(method: (api: Api) => Promise<T>): Promise<T> {
    return this.withRuntime((runtime) => runtime.call(method));
  }

  /** Once the runtime is loaded, the call is made at once. */
  private withRuntime<T>(
    call: (runtime: Runtime) => Promise<T>,
    cannotLoad?: (error: unknown) => T,
  ): Promise<T> {
    return this.loaded ? call(this.loaded) : this.runtime().then(call, cannotLoad);
  }

  /** All callers share one promise, so their calls keep their order. A failure is not kept. */
  private runtime(): Promise<Runtime> {
    const load = async () => {
      const { Runtime } = await import('./runtime/runtime.js');
      const { options, gate, middleware, origin, isBuilding } = this;
      const replace = (newest: Runtime) => {
        this.loaded = newest;
        this.isReplaced = true;
      };
      const parts = { options, gate, middleware, detached, origin, isBuilding, replace };
      return new Runtime({ ...parts, events: this });
    };
    if (this.loading) return this.loading;
    this.loading = load();
    this.loading.then(
      (runtime) => {
        this.loaded ??= runtime;
      },
      () => {
        this.loading = undefined;
      },
    );
    return this.loading;
  }
}
