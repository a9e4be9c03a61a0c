import { Pacer } from './pacer.js';
import { Permits } from './permits.js';
import type { Supervisor, Worker } from './worker.js';

const HOLD_OFF_MS = 500;

export interface DispatcherOptions {
  concurrency: number;
  /** Whether a request has come since the last call. */
  wasVisited(): boolean;
  /** False while the site is paused, its store is failing, or this process only enqueues. */
  isWilling(): boolean;
  /** Told whenever all that can start has started, with when a trigger would find more. */
  dispatched(dueAt: number, isIdle: boolean): void;
}

/** Decides when work may start in this process, and shares the permits between its workers. */
export class Dispatcher implements Supervisor {
  readonly permits: Permits;
  private phase: 'open' | 'draining' | 'aborted' = 'open';
  private readonly workers: Worker<unknown>[] = [];
  private readonly pacer: Pacer;
  private lastServed: Worker<unknown> | undefined;
  private holds = 0;
  /** Triggers that have been promised, and have not looked for work yet. */
  private expected = 0;
  /** On the clock of `performance.now()`. Nothing new is claimed after it. */
  private deadline = Infinity;
  private idlers: (() => void)[] = [];

  constructor(private readonly options: DispatcherOptions) {
    this.permits = new Permits(options.concurrency);
    this.pacer = new Pacer(options.wasVisited, () => this.dispatch());
  }

  get isIdle(): boolean {
    if (!this.permits.areAllFree || this.pacer.isResting || this.expected > 0) return false;
    return !this.workers.some((worker) => worker.isBusy);
  }

  get hasAborted(): boolean {
    return this.phase === 'aborted';
  }

  get mayClaim(): boolean {
    return this.holds === 0 && this.isOpen;
  }

  add(worker: Worker<unknown>): void {
    this.workers.push(worker);
  }

  idle(): Promise<void> {
    if (this.isIdle) return Promise.resolve();
    return new Promise((resolve) => this.idlers.push(resolve));
  }

  /** Counts as busy until the function that it gives is called. */
  expectWork(): () => void {
    this.expected++;
    this.options.dispatched(Infinity, false);
    return () => {
      this.expected--;
      this.dispatch();
    };
  }

  /** Claims nothing after `deadline`, or after a later one that work under way has been given. */
  claimUntil(deadline: number): void {
    const isLimited = this.deadline < Infinity && !this.isIdle;
    this.deadline = isLimited ? Math.max(this.deadline, deadline) : deadline;
  }

  /** From now on, claims only what a run in progress may be waiting for. */
  drain(): void {
    if (this.phase === 'open') this.phase = 'draining';
  }

  abort(): void {
    this.phase = 'aborted';
  }

  holdOff(): () => void {
    let isOver = false;
    const end = () => {
      clearTimeout(timer);
      if (!isOver) this.holds--;
      isOver = true;
    };
    const timer = setTimeout(() => {
      end();
      this.dispatch();
    }, HOLD_OFF_MS).unref();
    this.holds++;
    return end;
  }

  dispatch(): void {
    const { workers, permits, isOpen } = this;
    while (isOpen && this.holds === 0 && permits.free > 0) {
      const ready = workers.filter(({ source }) => source.hasWork());
      // Workers take turns, so that neither jobs nor tasks can starve the other.
      const next = ready.find((worker) => worker !== this.lastServed) ?? ready[0];
      if (next === undefined || !this.pacer.allows()) break;
      this.lastServed = next;
      next.claim(ready.length > 1 ? 1 : permits.free);
    }
    let dueAt = Infinity;
    for (const { source } of workers) {
      if (!isOpen) source.cancelTrigger();
      // A source that has work goes on by itself, and needs no trigger.
      if (!source.hasWork()) dueAt = Math.min(dueAt, source.dueAt);
    }
    const { isIdle } = this;
    if (isIdle) this.deadline = Infinity;
    this.options.dispatched(this.options.isWilling() ? dueAt : Infinity, isIdle);
    if (isIdle) for (const resolve of this.idlers.splice(0)) resolve();
  }

  private get isOpen(): boolean {
    const { phase, deadline } = this;
    if (phase !== 'open' && !(phase === 'draining' && this.permits.areAnyLent)) return false;
    return this.options.isWilling() && (deadline === Infinity || performance.now() < deadline);
  }
}
