import type { Action } from '../model/action.js';
import type { Problem } from '../model/problem.js';
import { isFull } from '../model/refusal.js';
import type { Trigger } from '../model/run.js';
import type {
  Addition,
  Connection,
  EnqueueTerms,
  Limit,
  SiteTraits,
  TaskRecord,
} from '../store/contract.js';
import { ClockGuard } from './clock-guard.js';
import type { EngineContext, Services } from './context.js';
import { Dispatcher, type DispatcherOptions } from './dispatcher.js';
import { Executor, type ExecutorOptions } from './executor.js';
import { Heartbeat } from './heartbeat.js';
import { JobCache } from './jobs/cache.js';
import { ClaimAudit } from './jobs/claim-audit.js';
import { Janitor } from './jobs/janitor.js';
import { type DefinitionLoader, Registry } from './jobs/registry.js';
import { JobSource } from './jobs/source.js';
import { Members } from './members.js';
import { Poller } from './poller.js';
import { noteQueueLength } from './queue-gauge.js';
import type { Reporter } from './reporter.js';
import { serial } from './serial.js';
import { Traits } from './site-traits.js';
import type { StoreFault } from './store-fault.js';
import { TaskSource } from './tasks/source.js';
import { WaitCycles } from './wait-cycles.js';
import { Waits } from './waits.js';
import type { Worker } from './worker.js';

/** A new task is started on what the last refresh saw, unless that is older than this. */
const FRESH_MS = 1000;
/** An idle process looks this often whether the processes that hold runs are still alive. */
const WATCH_OTHERS_MS = 2500;

export interface EngineOptions extends Services, ExecutorOptions, DispatcherOptions {
  reporter: Reporter;
  /** A tool beside the site, such as the CLI. */
  guest: boolean;
  definitions: DefinitionLoader;
  /** By kind of task. */
  limits: Readonly<Record<string, Limit>>;
  rates: NonNullable<SiteTraits['rates']>;
  /** The action as it runs now, with its paths in the site's live release. */
  follow(action: Action): Action;
  /** Told when a run with saved steps has been rescued from a process that died. */
  onKilledRun(): Promise<void>;
}

/** Keeps up with one store, and has the work in it done when triggered. */
export class Engine implements EngineContext {
  readonly me: string;
  readonly now: () => number;
  readonly reporter: Reporter;
  readonly fault: StoreFault;
  readonly detached: EngineContext['detached'];
  readonly poller: Poller;
  readonly members: Members;
  readonly executor: Executor;
  readonly traits: Traits;
  readonly dispatcher: Dispatcher;
  readonly heartbeat: Heartbeat;
  readonly jobs: JobCache;
  readonly registry: Registry;
  readonly janitor: Janitor;
  readonly clock: ClockGuard;
  readonly slots: JobSource;
  readonly tasks: TaskSource;
  readonly workers: readonly Worker<unknown>[];
  readonly waits = new Waits();
  readonly cycles: WaitCycles;
  private readonly audit: ClaimAudit;
  /** When the last refresh that was answered began, on the clock of `performance.now()`. */
  private refreshedAt = -Infinity;
  private willStartTasks = false;
  private wasTriggered = false;

  constructor(
    readonly store: Connection,
    readonly options: Readonly<EngineOptions>,
  ) {
    ({ me: this.me, now: this.now, reporter: this.reporter, fault: this.fault } = options);
    this.detached = options.detached;
    this.poller = new Poller(store);
    this.members = new Members(store, this.poller, this.me);
    this.executor = new Executor(options);
    this.traits = new Traits(this.poller, this.ownTraits, options.guest);
    this.jobs = new JobCache(store, this.poller);
    this.registry = new Registry(this, this.jobs, options.definitions, options.guest);
    this.janitor = new Janitor(this, this.jobs);
    this.clock = new ClockGuard(this, this.jobs);
    this.audit = new ClaimAudit(this.jobs, this.me);
    this.slots = new JobSource(this, this.jobs);
    this.tasks = new TaskSource(this, options.limits);
    this.tasks.onClaim(() => this.dispatcher.pacer.queueChanged(-1));
    this.cycles = new WaitCycles(options.limits);
    this.heartbeat = new Heartbeat(this, () => this.registry.catalog, this.watch);
    this.dispatcher = new Dispatcher(this, options, this.heartbeat, [this.slots, this.tasks]);
    this.workers = this.dispatcher.workers;
    this.poller.subscribe(() => this.supervise());
  }

  /** Why the store cannot be used, or null if it can. */
  get storeProblem(): Problem | null {
    const error = this.workers.find(({ lastError }) => lastError)?.lastError;
    return this.fault.problem ?? (error ? this.fault.describe(error) : null);
  }

  /** Something runs, in any process. */
  get hasOpenClaims(): boolean {
    return this.workers.some(({ source }) => source.openClaims().length > 0);
  }

  /** Work is waiting to be started or recorded, as it does through an outage of the store. */
  get isHeldUp(): boolean {
    return this.workers.some((worker) => worker.hasUnsaved || worker.source.hasWork());
  }

  /** Nothing runs in any process, and nothing is left to reconcile. */
  get isSettled(): boolean {
    const isReconciled = this.registry.isSettled && this.janitor.isSettled;
    return this.dispatcher.isIdle && !this.storeProblem && !this.hasOpenClaims && isReconciled;
  }

  /** Reads the store and the definitions, and reconciles them. It rejects only if it cannot read. */
  refresh(): Promise<void> {
    return this.detached(this.refreshInTurn);
  }

  /** Starts the jobs and tasks that are due. After `budget` milliseconds, it claims no more. */
  async startDue(by: Trigger, budget = Infinity): Promise<void> {
    const deadline = performance.now() + budget;
    this.clock.triggered(by, this.now());
    this.wasTriggered = true;
    await this.refresh();
    this.dispatcher.claimUntil(deadline);
    for (const { source } of this.workers) source.trigger(by);
    this.dispatch();
  }

  /** Goes on with the begun work that is due. It is no trigger, so no job's next slot starts. */
  async resume(budget = Infinity): Promise<void> {
    const deadline = performance.now() + budget;
    // If the store is down, the work starts once it is back.
    await this.refresh().catch(() => {});
    this.dispatcher.claimUntil(deadline);
    for (const { source } of this.workers) source.resume();
    this.dispatch();
  }

  /** Like `startDue`, for a caller who does not wait, and whose response may still be to come. */
  startDueSoon(): void {
    if (this.dispatcher.isClosing) return;
    const started = this.dispatcher.expectWork();
    this.detached(() => this.startDue('api').then(started, started));
  }

  /** Starts due tasks in the next turn, but no jobs: the caller's response may still be to come. */
  startTasks(): void {
    if (this.willStartTasks || !this.options.executes() || this.dispatcher.hasAborted) return;
    this.willStartTasks = true;
    const started = this.dispatcher.expectWork();
    const start = async () => {
      const isStale = performance.now() - this.refreshedAt > FRESH_MS || this.fault.problem;
      if (isStale && !this.dispatcher.hasAborted) await this.refresh().catch(() => {});
      this.willStartTasks = false;
      this.tasks.seek('enqueue');
      started();
    };
    this.detached(() => setImmediate(start));
  }

  /** Brings `storeProblem` up to date, for a store that answers polls but may refuse to claim. */
  async checkClaims(hasTasks: boolean): Promise<void> {
    for (const worker of this.workers) await worker.save();
    if (!hasTasks || !this.store.remote) return;
    // No task has this kind, so the server runs the statements of a claim and changes nothing.
    const probe = { limit: 1, kinds: ['none'], now: 0 };
    await this.store.handOver([], probe).catch((error) => this.fault.set(error));
  }

  /** Adds a task to the store. A failure there is an outage, and stops claims until it is over. */
  enqueue(task: TaskRecord, terms: EnqueueTerms | undefined, idIsNew: boolean) {
    this.dispatcher.pacer.queueChanged(1);
    return this.store.enqueue(task, terms, idIsNew).catch(this.failed);
  }

  /** What fails in the app's own transaction is the app's to deal with, and no outage. */
  enqueueAll(additions: readonly Addition[], transaction: unknown) {
    this.dispatcher.pacer.queueChanged(additions.length);
    const admitted = this.store.enqueueAll(additions, transaction);
    return transaction === undefined ? admitted.catch(this.failed) : admitted;
  }

  /** Acts on a change that this process has made to the store. */
  dispatch(): void {
    this.detached(() => {
      this.supervise();
      this.dispatcher.dispatch();
    });
  }

  private readonly ownTraits = (): SiteTraits => ({
    handlers: this.executor.runnableNames,
    context: this.options.context !== undefined,
    middleware: this.options.middleware.length > 0,
    scriptHost: this.options.scriptHost !== null,
    executes: this.options.executes(),
    concurrency: this.options.concurrency,
    definitions: this.options.definitions.named,
    limits: this.options.limits,
    rates: this.options.rates,
  });

  private readonly failed = (error: unknown): never => {
    // A store that is at its capacity works, and has to go on claiming to make room.
    if (!isFull(error)) this.fault.set(error);
    throw error;
  };

  private supervise(): void {
    for (const worker of this.workers) worker.supervise();
  }

  private readonly refreshInTurn = serial(async () => {
    const at = performance.now();
    await this.poller.poll().catch(this.failed);
    this.refreshedAt = at;
    await this.registry.load();
    await this.reconcile().catch((error) => this.fault.set(error));
    this.dispatcher.dispatch();
  });

  private async reconcile(): Promise<void> {
    if (this.fault.problem) {
      // Only a write shows that a full or read-only store works again.
      await this.store.configure({}, false);
      for (const worker of this.workers) if (!(await worker.save())) return;
      // A write that failed may have left a line in the journal which the write above has completed.
      await this.poller.poll();
      this.fault.clear();
      this.members.outageEnded();
    }
    await this.traits.note(this.wasTriggered);
    await this.registry.register();
    const changed = await this.janitor.sweep();
    for (const worker of this.workers) {
      const rescued = await worker.rescue();
      if (rescued.some(({ outcome }) => outcome?.run.steps)) await this.options.onKilledRun();
    }
    await this.audit.check(this.slots.claimed);
    await this.clock.reconcile(changed);
    if (this.tasks.dueTimes.earliest <= this.now()) await noteQueueLength(this);
  }

  /** A process that is working has to see cancellations, pauses and takeovers without a visit. */
  private readonly watch = (): void => {
    const hasBegun = this.wasTriggered || this.dispatcher.hasBegun;
    const isWatchDue = hasBegun && performance.now() - this.refreshedAt > WATCH_OTHERS_MS;
    const mayRescue = isWatchDue && !this.dispatcher.isClosing && this.hasOpenClaims;
    if (!this.dispatcher.isIdle || this.isHeldUp || mayRescue || this.clock.hasStaleNote) {
      this.refresh().catch(() => {});
    }
  };
}
