import type { SuspendedBy } from '../../model/step.js';
import { MAX_DELAY } from '../../model/time.js';
import { RejectionGuard } from '../unhandled.js';
import type { StepAttempt, StepWorker } from './contract.js';
import { Suspension } from './suspension.js';

/** A call of `step`, `checkpoint` or `sleep` that has not returned. */
export interface Call {
  /** The step in whose function it was made. */
  readonly parent: Call | undefined;
  children: number;
  /** Set while it only waits: for the end of a sleep, or for the attempt to be stopped. */
  wait?: { until: number; resolve?(): void; reject?(reason: Error): void };
  /** Its name, if it is a sleep. */
  sleep?: string;
}

const ignore = () => {};

/**
 * The open calls of one attempt. Steps may be parallel or nested, so the attempt is suspended or
 * ended only once none of them is at work. Otherwise a step's code would run on beside the next
 * attempt, or lose what it has done.
 */
export class Calls {
  /** Why the attempt is to stop. Once it is set, no step begins, and each ends at its next save. */
  pendingStop: Error | null = null;
  private readonly open = new Set<Call>();
  private waiting = 0;
  private isReviewDue = false;
  private sleepTimer: NodeJS.Timeout | undefined;
  /** Set once the handler has settled. */
  private finished: (() => void)[] | null = null;
  /** What the handler has left open, while a middleware goes on. Nobody waits for these. */
  private left: ReadonlySet<Call> | undefined;
  /** The reasons to stop that have been thrown into the code. */
  private readonly thrown = new Set<Error>();
  /** Made when a call first rejects. */
  private guard: RejectionGuard | undefined;
  /** Each ends the wait of a call that is giving way to visitors. */
  private readonly resting = new Set<() => void>();
  private isReleased = false;
  private hasRejectedSleeps = false;

  constructor(
    private readonly attempt: StepAttempt,
    private readonly worker: StepWorker,
  ) {}

  /** The error of a call that nothing has awaited, as in `rows.forEach(async …)`. */
  get missedError(): object | undefined {
    return this.guard?.missed;
  }

  /** Runs `work` as one call, and gives the promise for the run's code. */
  make<T>(parent: Call | undefined, work: (call: Call) => Promise<T>): Promise<T> {
    const call: Call = { parent, children: 0, wait: undefined };
    this.open.add(call);
    if (parent) parent.children++;
    const promise: Promise<T> = work(call).then(
      (result) => {
        this.close(call);
        return result;
      },
      (error) => {
        this.close(call);
        if (this.thrown.has(error)) promise.catch(ignore);
        else if (Object(error) === error) this.guarded()?.expect(error);
        throw error;
      },
    );
    return promise;
  }

  /** Whether any call but this one, and the steps around it, is at work. */
  isBusy(except?: Call): boolean {
    for (const call of this.open) {
      if (call !== except && call.children === 0 && !call.wait) return true;
    }
    return false;
  }

  suspendFor(by: SuspendedBy | null): void {
    if (by) this.pendingStop ??= new Suspension(by);
  }

  /** Resolves at `until`, if the attempt lasts that long. Rejects when the attempt is stopped. */
  wait(call: Call, until = Infinity): Promise<void> {
    const { stopReason } = this.attempt;
    if (stopReason) return Promise.reject(this.toThrow(stopReason));
    return new Promise((resolve, reject) => this.setWait(call, { until, resolve, reject }));
  }

  /** Gives a promise if visitors come first. A stop ends it, or the code would seem to ignore that. */
  giveWay(): Promise<void> | undefined {
    const turn = this.attempt.stopReason ? undefined : this.worker.giveWay();
    if (!turn) return undefined;
    return new Promise((resolve) => {
      this.resting.add(resolve);
      void turn.then(() => this.resting.delete(resolve) && resolve());
    });
  }

  /** Never settles. Code that has caught a stop and calls again could otherwise loop for ever. */
  park(call: Call): Promise<never> {
    this.setWait(call, { until: Infinity });
    return new Promise(ignore);
  }

  hasThrown(reason: Error): boolean {
    return this.thrown.has(reason);
  }

  /** Call with each reason that is about to be thrown into the run's code. */
  toThrow(reason: Error): Error {
    this.thrown.add(reason);
    this.guarded()?.ignore(reason);
    return reason;
  }

  /** The attempt has been stopped. */
  stopped(reason: Error): void {
    clearTimeout(this.sleepTimer);
    for (const resolve of this.resting) resolve();
    // Once the handler has settled, nothing is left to catch a rejection.
    for (const call of this.finished ? [] : this.open) {
      if (call.wait?.reject && !this.left?.has(call))
        this.endWait(call).reject?.(this.toThrow(reason));
    }
  }

  /** The calls that are open now will not suspend the attempt, and a middleware may make more. */
  leave(): void {
    this.left = new Set(this.open);
    // The steps of an isolated module have been finished already, before its process was let go.
    if (this.finished?.length !== 0) return;
    this.finished = null;
    if (!(this.pendingStop instanceof Suspension)) this.pendingStop = null;
  }

  /** Resolves when no step is at work. After a failure they end at their next save. */
  finish(hasFailed: boolean): Promise<void> | undefined {
    if (hasFailed) this.pendingStop ??= new Error('The run has failed elsewhere');
    this.finished ??= [];
    // Node tells of an unhandled rejection only at the end of the turn.
    const mayMiss = this.guard !== undefined;
    if (this.open.size === 0 && !mayMiss && !(this.pendingStop instanceof Suspension)) return;
    this.reviewSoon();
    return new Promise((resolve) => this.finished?.push(resolve));
  }

  /** Call when the attempt's code is over. */
  release(): void {
    clearTimeout(this.sleepTimer);
    if (!this.isReleased) this.guard?.end();
    this.isReleased = true;
  }

  private guarded(): RejectionGuard | undefined {
    if (!this.isReleased) this.guard ??= new RejectionGuard();
    return this.guard;
  }

  private setWait(call: Call, wait: Call['wait']): void {
    call.wait = wait;
    this.waiting++;
    this.reviewSoon();
  }

  private endWait(call: Call): NonNullable<Call['wait']> {
    const { wait } = call;
    call.wait = undefined;
    this.waiting--;
    return wait as NonNullable<Call['wait']>;
  }

  private close(call: Call): void {
    this.open.delete(call);
    if (call.parent) call.parent.children--;
    if (this.waiting > 0 || this.finished) this.reviewSoon();
  }

  /** In the next turn, since code that has just been answered may be about to call again. */
  private reviewSoon(): void {
    if (!this.isReviewDue) setImmediate(this.review);
    this.isReviewDue = true;
  }

  private readonly review = (): void => {
    this.isReviewDue = false;
    clearTimeout(this.sleepTimer);
    const { attempt, pendingStop, finished } = this;
    let until = Infinity;
    let isAwaited = false;
    for (const call of this.open) {
      if (!call.wait || this.left?.has(call)) continue;
      until = Math.min(until, call.wait.until);
      isAwaited = true;
    }
    if (this.isBusy()) {
      if (until < Infinity && !pendingStop) this.wakeSleepersAt(until);
    } else if (finished) {
      if (!pendingStop && !attempt.stopReason && this.rejectSleeps()) return;
      if (pendingStop instanceof Suspension) attempt.stop('suspended', pendingStop);
      for (const resolve of finished.splice(0)) resolve();
    } else if (!isAwaited) return;
    else if (attempt.stopReason) attempt.abandon();
    else {
      attempt.stop('suspended', pendingStop ?? new Suspension('sleep', until));
      this.reviewSoon();
    }
  };

  /**
   * Rejects the sleeps that outlast the handler, and gives whether there were any. A race that one
   * has lost takes the error. If it was not awaited, nothing does, and so the run fails. It is done
   * once, since code that catches the error may sleep again.
   */
  private rejectSleeps(): boolean {
    const sleeps = [...this.open].filter(({ sleep, wait }) => sleep && wait?.reject);
    if (sleeps.length === 0 || this.hasRejectedSleeps) return false;
    this.hasRejectedSleeps = true;
    for (const call of sleeps) {
      const message = `The handler returned before sleep "${call.sleep}" had ended. Await the sleep, and any function that calls it`;
      this.endWait(call).reject?.(new Error(message));
    }
    return true;
  }

  /** A sleep that ends while other steps are at work needs no suspension. */
  private wakeSleepersAt(until: number): void {
    const wake = () => {
      const now = this.worker.now();
      for (const call of this.open) {
        if (call.wait && call.wait.until <= now) this.endWait(call).resolve?.();
      }
      this.reviewSoon();
    };
    const delay = Math.min(Math.max(until - this.worker.now(), 10), MAX_DELAY);
    this.sleepTimer = setTimeout(wake, delay).unref();
  }
}
