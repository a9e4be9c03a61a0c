import type { Problem } from '../model/problem.js';
import type { Trigger } from '../model/run.js';
import type { Connection, EnqueueTerms, TaskRecord } from '../store/contract.js';
import { ClockGuard } from './clock-guard.js';
import type { EngineContext } from './context.js';
import { Dispatcher } from './dispatcher.js';
import { Executor, type ExecutorOptions } from './executor.js';
import { Heartbeat } from './heartbeat.js';
import { JobCache } from './jobs/cache.js';
import { Janitor } from './jobs/janitor.js';
import { type DefinitionLoader, Registry } from './jobs/registry.js';
import { JobSource } from './jobs/source.js';
import { Members } from './members.js';
import { Poller } from './poller.js';
import type { Reporter } from './reporter.js';
import { serial } from './serial.js';
import type { Outcome, Source } from './source.js';
import type { StoreFault } from './store-fault.js';
import { TaskSource } from './tasks/source.js';
import { WaitCycles } from './wait-cycles.js';
import { Waits } from './waits.js';
import { Worker } from './worker.js';

/** A new task is started on what the last refresh saw, unless that is older than this. */
const FRESH_MS = 1000;

export interface EngineOptions extends ExecutorOptions {
  me: string;
  now(): number;
  concurrency: number;
  /** A tool beside the site, such as the CLI. */
  guest: boolean;
  definitions: DefinitionLoader;
  reporter: Reporter;
  fault: StoreFault;
  /** False for a process that only enqueues and steers. */
  executes(): boolean;
  /** Whether a request has come since the last call. */
  wasVisited(): boolean;
  /** Told when a trigger would next find work, and whether any is under way. */
  dispatched(dueAt: number, isIdle: boolean): void;
  detached: EngineContext['detached'];
}

/** Keeps up with one store, and has the work in it done when triggered. */
export class Engine implements EngineContext {
  readonly me: string;
  readonly now: () => number;
  readonly reporter: Reporter;
  readonly detached: EngineContext['detached'];
  readonly poller: Poller;
  readonly members: Members;
  readonly executor: Executor;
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
  readonly cycles = new WaitCycles();
  private readonly recordListeners: ((outcome: Outcome) => void)[] = [];
  /** When the last refresh that was answered began, on the clock of `performance.now()`. */
  private refreshedAt = -Infinity;
  private willStartTasks = false;

  constructor(
    readonly store: Connection,
    readonly options: Readonly<EngineOptions>,
  ) {
    ({ me: this.me, now: this.now, reporter: this.reporter, detached: this.detached } = options);
    this.poller = new Poller(store);
    this.members = new Members(store, this.poller, this.me);
    this.executor = new Executor(options);
    this.jobs = new JobCache(store, this.poller);
    this.registry = new Registry(this, this.jobs, options.definitions, options.guest);
    this.janitor = new Janitor(this, this.jobs);
    this.clock = new ClockGuard(this, this.jobs);
    this.slots = new JobSource(this, this.jobs);
    this.tasks = new TaskSource(this);
    this.dispatcher = new Dispatcher({
      concurrency: options.concurrency,
      wasVisited: options.wasVisited,
      isWilling: () => options.executes() && !this.poller.settings.paused,
      isStoreFailing: () => options.fault.problem !== null,
      isAwaited: () => !this.waits.isEmpty,
      dispatched: (dueAt, isIdle) => {
        if (isIdle) this.executor.stopTracing();
        options.dispatched(dueAt, isIdle);
      },
    });
    this.workers = [this.addWorker(this.slots), this.addWorker(this.tasks)];
    this.poller.subscribe(() => this.supervise());
    this.heartbeat = new Heartbeat({
      renew: () => store.renew(this.registry.catalog),
      everySecond: () => this.watch(),
      lapsed: () => this.lapsed(),
      failed: (error) => options.fault.set(error),
    });
  }

  /** Why the store cannot be used, or null if it can. */
  get storeProblem(): Problem | null {
    const { fault } = this.options;
    const error = this.workers.find(({ lastingError }) => lastingError)?.lastingError;
    return fault.problem ?? (error ? fault.describe(error) : null);
  }

  /** Nothing runs in any process, and nothing is left to reconcile. */
  get isSettled(): boolean {
    const isClaimed = this.workers.some(({ source }) => source.openClaims().length > 0);
    const isReconciled = this.registry.isSettled && this.janitor.isSettled;
    return this.dispatcher.isIdle && !this.storeProblem && !isClaimed && isReconciled;
  }

  /** Reads the store and the definitions, and reconciles them. It rejects only if it cannot read. */
  refresh(): Promise<void> {
    return this.detached(this.refreshInTurn);
  }

  /** Starts the jobs and tasks that are due. After `budget` milliseconds, it claims no more. */
  async startDue(by: Trigger, budget = Infinity): Promise<void> {
    const deadline = performance.now() + budget;
    this.clock.triggered(by, this.now());
    await this.refresh();
    this.dispatcher.claimUntil(deadline);
    for (const { source } of this.workers) source.trigger(by);
    this.dispatch();
  }

  /** The same for a caller who does not wait, and whose response may be on its way before then. */
  startDueSoon(): void {
    if (this.dispatcher.isClosing) return;
    const started = this.dispatcher.expectWork();
    this.detached(() => this.startDue('api').then(started, started));
  }

  /** Starts due tasks in the next turn, but no jobs: the caller's response may still be to come. */
  startTasks(): void {
    const { executes, fault } = this.options;
    if (this.willStartTasks || !executes() || this.dispatcher.hasAborted) return;
    this.willStartTasks = true;
    const started = this.dispatcher.expectWork();
    const start = async () => {
      const isStale = performance.now() - this.refreshedAt > FRESH_MS || fault.problem;
      if (isStale && !this.dispatcher.hasAborted) await this.refresh().catch(() => {});
      this.willStartTasks = false;
      this.tasks.seek('enqueue');
      started();
    };
    this.detached(() => setImmediate(start));
  }

  /** Adds a task to the store. A failure there is an outage, and stops claims until it is over. */
  enqueue(task: TaskRecord, terms: EnqueueTerms | undefined, idIsNew: boolean) {
    return this.store.enqueue(task, terms, idIsNew).catch(this.failed);
  }

  /** Acts on a change that this process has made to the store. */
  dispatch(): void {
    this.detached(() => {
      this.supervise();
      this.dispatcher.dispatch();
    });
  }

  onRecorded(listener: (outcome: Outcome) => void): void {
    this.recordListeners.push(listener);
  }

  private addWorker<Stored>(source: Source<Stored>): Worker<unknown> {
    const worker = new Worker<unknown>(this, source, this.dispatcher, {
      keepLease: () => this.heartbeat.keepLease(),
      failed: (error) => this.options.fault.set(error),
      recorded: (outcome) => {
        this.waits.recorded(outcome.run, outcome.retryIn === null);
        for (const listener of this.recordListeners) listener(outcome);
      },
    });
    this.dispatcher.add(worker);
    return worker;
  }

  private readonly failed = (error: unknown): never => {
    this.options.fault.set(error);
    throw error;
  };

  private supervise(): void {
    for (const worker of this.workers) worker.supervise();
  }

  private readonly refreshInTurn = serial(async () => {
    const { fault } = this.options;
    const at = performance.now();
    await this.poller.poll().catch(this.failed);
    this.refreshedAt = at;
    await this.registry.load();
    await this.reconcile().catch((error) => fault.set(error));
    this.dispatcher.dispatch();
  });

  private async reconcile(): Promise<void> {
    const { fault } = this.options;
    if (fault.problem) {
      // Only a write shows that a full or read-only store works again.
      await this.store.configure({}, false);
      for (const worker of this.workers) if (!(await worker.save())) return;
      // The write that failed may have taken effect only now, as a line that this one completed.
      await this.poller.poll();
      fault.clear();
      this.members.outageEnded();
    }
    await this.registry.register();
    await this.janitor.sweep();
    for (const worker of this.workers) await worker.rescue();
    await this.clock.reconcile();
  }

  /** A process that is working has to see cancellations, pauses and takeovers without a visit. */
  private watch(): void {
    const isHeldUp = this.workers.some((worker) => worker.hasUnsaved || worker.source.hasWork());
    if (!this.dispatcher.isIdle || isHeldUp || this.clock.hasStaleNote) {
      this.refresh().catch(() => {});
    }
  }

  /** Another host is about to take our runs over, and they must not overlap. */
  private lapsed(): void {
    if (!this.store.remote || !this.members.hasOtherHosts) return;
    this.executor.interruptAll('Its process lost touch with the store');
  }
}
