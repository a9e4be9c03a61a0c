import type { SuspendedBy } from '../model/step.js';
import type { EngineContext } from './context.js';
import type { Heartbeat } from './heartbeat.js';
import { Pacer } from './pacer.js';
import { Permits } from './permits.js';
import type { Source } from './source.js';
import { Worker, type WorkerDispatcher } from './worker.js';

const CLAIM_DELAY_MS = 500;

/** What is left for this process to do, once all that can start has started. */
export interface Outlook {
  isIdle: boolean;
  /** When a trigger would find more. */
  dueAt: number;
  /** When begun work is due to go on, which needs no trigger. */
  resumesAt: number;
  /** The last trigger's budget has left work undone, and the host may be about to freeze us. */
  isOutOfBudget: boolean;
}

export interface DispatcherOptions {
  concurrency: number;
  /** Whether a request has come since the last call. */
  wasVisited(): boolean;
  /** False for a process that only enqueues and steers. */
  executes(): boolean;
  dispatched(outlook: Outlook): void;
}

/** Decides when work may start in this process, and shares the permits between its workers. */
export class Dispatcher implements WorkerDispatcher {
  readonly permits: Permits;
  readonly workers: readonly Worker<unknown>[];
  readonly pacer: Pacer;
  outlook: Outlook = { isIdle: true, dueAt: Infinity, resumesAt: Infinity, isOutOfBudget: false };
  /** It has been triggered or given work. Until then the process may be one that only reads. */
  hasBegun = false;
  private phase: 'open' | 'draining' | 'aborted' = 'open';
  private lastServed: Worker<unknown> | undefined;
  private readonly claimDelays = new Set<NodeJS.Timeout>();
  /** Triggers that have been promised, and have not looked for work yet. */
  private expected = 0;
  /** On the clock of `performance.now()`. Nothing new is claimed after it. */
  private deadline: number | undefined;
  private isOutOfBudget = false;
  private idleWaiters: (() => void)[] = [];

  constructor(
    private readonly context: EngineContext,
    private readonly options: DispatcherOptions,
    heartbeat: Heartbeat,
    sources: Source<unknown>[],
  ) {
    this.workers = sources.map((source) => new Worker(context, source, this, heartbeat));
    this.permits = new Permits(options.concurrency);
    this.pacer = new Pacer(options.wasVisited, () => this.dispatch());
  }

  get isIdle(): boolean {
    return this.permits.taken === 0 && !this.isStarting;
  }

  /** More attempts may be about to start, or ends to be recorded. */
  get isStarting(): boolean {
    return this.pacer.isResting || this.expected > 0 || this.workers.some((w) => w.isWriting);
  }

  get isClosing(): boolean {
    return this.phase !== 'open';
  }

  get hasAborted(): boolean {
    return this.phase === 'aborted';
  }

  get mayClaim(): boolean {
    return this.claimDelays.size === 0 && this.isOpen;
  }

  idle(): Promise<void> {
    if (this.isIdle) return Promise.resolve();
    return new Promise((resolve) => this.idleWaiters.push(resolve));
  }

  /** Counts as busy until the function that it gives is called. */
  expectWork(): () => void {
    this.expected++;
    this.hasBegun = true;
    this.report({ ...this.outlook, isIdle: false, dueAt: Infinity });
    return () => {
      this.expected--;
      this.dispatch();
    };
  }

  /** Claims nothing after `deadline`, or after a later one that work under way has been given. */
  claimUntil(deadline: number): void {
    this.deadline = Math.max(this.deadline ?? 0, deadline);
    this.isOutOfBudget = false;
    this.hasBegun = true;
  }

  /** From now on, claims only while a run in progress is waiting for another. */
  drain(): void {
    if (this.phase === 'open') this.phase = 'draining';
  }

  abort(): void {
    this.phase = 'aborted';
  }

  suspendedBy(): SuspendedBy | null {
    if (this.context.poller.settings.paused) return 'pause';
    if (this.isStopping) return 'stop';
    return this.isPastDeadline ? 'budget' : null;
  }

  giveWay(): Promise<void> | undefined {
    return this.pacer.giveWay();
  }

  delayClaims(): () => void {
    const end = () => this.claimDelays.delete(timer) && this.dispatch();
    const timer: NodeJS.Timeout = setTimeout(end, CLAIM_DELAY_MS).unref();
    this.claimDelays.add(timer);
    return () => this.claimDelays.delete(timer);
  }

  dispatch(): void {
    const { workers, permits, isOpen } = this;
    while (isOpen && this.claimDelays.size === 0 && permits.free > 0) {
      let next: Worker<unknown> | undefined;
      let ready = 0;
      for (const worker of workers) {
        if (!worker.source.hasWork()) continue;
        // Workers take turns, so that neither jobs nor tasks can starve the other.
        if (ready++ === 0 || next === this.lastServed) next = worker;
      }
      if (next === undefined || !this.pacer.allows()) break;
      this.lastServed = next;
      this.hasBegun = true;
      next.claim(ready > 1 ? 1 : permits.free);
    }
    const isFailing = this.context.fault.problem !== null;
    let dueAt = Infinity;
    let resumesAt = Infinity;
    for (const { source } of workers) {
      // A trigger outlasts an outage, so that begun work goes on without another visit.
      if (!isOpen && !isFailing) source.cancelTrigger();
      // A source that has work goes on by itself.
      if (source.hasWork()) continue;
      dueAt = Math.min(dueAt, source.dueAt);
      resumesAt = Math.min(resumesAt, source.resumesAt);
    }
    const { isIdle } = this;
    this.isOutOfBudget ||= !isOpen && this.isPastDeadline && dueAt <= this.context.now();
    if (isIdle) this.deadline = undefined;
    // Code that overruns may still begin a wait, which has to be known as its own.
    if (isIdle && this.workers.every(({ overruns }) => overruns.size === 0))
      this.context.executor.stopTracing();
    if (!this.isWilling) resumesAt = Infinity;
    if (!this.isWilling || isFailing) dueAt = Infinity;
    this.report({ isIdle, dueAt, resumesAt, isOutOfBudget: this.isOutOfBudget });
    if (isIdle) for (const resolve of this.idleWaiters.splice(0)) resolve();
  }

  /** Whether work that is due would be claimed, once there is a permit for it. */
  get isOpen(): boolean {
    if (this.isStopping || this.isPastDeadline) return false;
    return this.isWilling && this.context.fault.problem === null;
  }

  private get isStopping(): boolean {
    const { phase } = this;
    return phase !== 'open' && !(phase === 'draining' && this.permits.lenders.size > 0);
  }

  private get isPastDeadline(): boolean {
    const { deadline = Infinity } = this;
    // No budget may hold back a run that a caller is waiting for.
    return deadline < Infinity && performance.now() >= deadline && this.context.waits.isEmpty;
  }

  private get isWilling(): boolean {
    return this.options.executes() && !this.context.poller.settings.paused;
  }

  private report(outlook: Outlook): void {
    this.outlook = outlook;
    this.options.dispatched(outlook);
  }
}
