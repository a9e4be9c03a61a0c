import { type AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import { format } from 'node:util';
import type { Advance, RunStatus } from '../model/run.js';
import type { Progress } from '../model/step.js';
import { describeThrown } from '../model/thrown.js';
import { SKIPPED } from './middleware.js';
import { append, type Output, shown, type Tail } from './output/tail.js';
import { OutputWriter } from './output/writer.js';
import type { AttemptResult, Claim } from './source.js';
import type { StepAttempt, StepWorker } from './steps/contract.js';
import { type RunScope, Steps } from './steps/steps.js';
import { Suspension } from './steps/suspension.js';

/** A child process takes a moment to die, and a suspended handler to run its `finally` blocks. */
export const LONG_GRACE_MS = 2500;

const NO_OUTPUT: Output = { output: '' };
const ENDED = new Error('The attempt has ended. Await every step, checkpoint and sleep');

export interface AttemptSetup {
  /** Milliseconds from its start or its last save until it is stopped as `timedOut`. */
  timeout: number;
  /** Milliseconds that its code gets to settle once it has been told to stop. */
  grace: number;
  worker: StepWorker;
  scope: AsyncLocalStorage<RunScope>;
  ended(attempt: Attempt, result: AttemptResult): void;
}

/** One attempt in this process. It ends when its code settles, or soon after it is stopped. */
export class Attempt implements StepAttempt {
  /** Null until it has ended. */
  result: AttemptResult | null = null;
  /** Set if it ended while its code was still running. Resolves when the code has settled. */
  overrun: Promise<void> | null = null;
  /** On the clock of `performance.now()`. */
  deadline = 0;
  progress: Progress | undefined;
  private tail: Tail | undefined;
  private writer: OutputWriter | undefined;
  private hasMetFlush = false;
  private code: number | null = null;
  private stopped: { status: RunStatus; reason: Error; timer: NodeJS.Timeout } | undefined;
  /** Keeps the async context that its code enters from later runs, and a canceller's from it. */
  private readonly resource = new AsyncResource('visitcron.run');
  private controller: AbortController | undefined;
  private usedSteps: Steps | undefined;
  private endOverrun: (() => void) | undefined;

  constructor(
    readonly claim: Claim,
    readonly setup: AttemptSetup,
  ) {
    this.restartTimeout();
  }

  /** Made on demand, since making one costs as much as the rest of a quick run. */
  get signal(): AbortSignal {
    return this.abortController().signal;
  }

  get steps(): Steps {
    this.usedSteps ??= new Steps(this, this.setup.worker, this.setup.scope);
    return this.usedSteps;
  }

  get stopReason(): Error | null {
    return this.stopped?.reason ?? (this.result && ENDED);
  }

  /** True until it has ended and its code has settled. */
  get holdsClaim(): boolean {
    return this.result === null || this.endOverrun !== undefined;
  }

  /** Undefined while its code has used neither steps nor `progress`. */
  get advance(): Advance | undefined {
    const { progress } = this;
    const steps = this.usedSteps?.saved.summary;
    return (progress || steps) && { ...(progress && { progress }), ...(steps && { steps }) };
  }

  get output(): Output {
    return this.tail ? shown(this.tail) : NO_OUTPUT;
  }

  start(code: () => unknown): void {
    try {
      const returned = this.resource.runInAsyncScope(code) as PromiseLike<unknown> | undefined;
      if (typeof returned?.then === 'function') {
        Promise.resolve(returned).then(
          (value) => this.settle(value === SKIPPED ? 'skipped' : 'succeeded'),
          (error) => this.settle('failed', error),
        );
        return;
      }
    } catch (error) {
      this.settle('failed', error);
      return;
    }
    this.settle('succeeded');
  }

  /** Aborts the signal. From here on the attempt has this status, whatever its code does. */
  stop(status: Exclude<RunStatus, 'running' | 'succeeded' | 'skipped'>, why: string | Error): void {
    if (this.result !== null || this.stopped) return;
    const overrun = () => {
      this.overrun = new Promise((resolve) => {
        this.endOverrun = resolve;
      });
      this.end(status);
    };
    const timer = setTimeout(overrun, status === 'suspended' ? LONG_GRACE_MS : this.setup.grace);
    const name = status === 'timedOut' ? 'TimeoutError' : 'AbortError';
    const reason = typeof why === 'string' ? new DOMException(why, name) : why;
    this.stopped = { status, reason, timer };
    this.resource.runInAsyncScope(() => this.abortController().abort(reason));
    this.usedSteps?.calls.stopped(reason);
  }

  restartTimeout(): void {
    this.deadline = performance.now() + this.setup.timeout;
  }

  /** Call when the handler has settled. Gives a promise if some of its steps are still at work. */
  finishSteps(hasFailed: boolean): Promise<void> | undefined {
    return this.usedSteps?.calls.finish(hasFailed);
  }

  /** Call when the handler has settled, and a middleware is still to go on. */
  leaveSteps(): void {
    this.usedSteps?.calls.leave();
  }

  abandon(): void {
    this.codeEnded('failed');
  }

  log(parts: unknown[]): void {
    this.tail ??= { text: '', start: 0 };
    append(this.tail, format(...parts));
  }

  /** Call at intervals. The first call writes nothing, so an attempt that ends soon never does. */
  flushOutput(): void {
    const { tail, claim, setup, hasMetFlush } = this;
    this.hasMetFlush = true;
    if (!tail || !hasMetFlush) return;
    const at = performance.now();
    this.writer ??= new OutputWriter(
      tail,
      claim.attempt,
      (saves) => setup.worker.write(claim, saves),
      at,
    );
    this.writer.flush(at);
  }

  /** The HTTP status or the exit code. */
  setCode(code: number): void {
    this.code = code;
  }

  private abortController(): AbortController {
    this.controller ??= new AbortController();
    return this.controller;
  }

  private settle(status: RunStatus, thrown?: unknown): void {
    const finishing = this.finishSteps(status === 'failed');
    if (finishing) void finishing.then(() => this.stepsEnded(status, thrown));
    else this.codeEnded(status, thrown);
  }

  private stepsEnded(status: RunStatus, thrown: unknown): void {
    const missed = status === 'succeeded' && this.usedSteps?.calls.missedError;
    if (missed) this.codeEnded('failed', missed);
    else this.codeEnded(status, thrown);
  }

  private codeEnded(status: RunStatus, thrown?: unknown): void {
    this.usedSteps?.calls.release();
    this.end(status, thrown);
    this.endOverrun?.();
    this.endOverrun = undefined;
  }

  private end(status: RunStatus, thrown?: unknown): void {
    if (this.result !== null) return;
    const { stopped, code, usedSteps } = this;
    clearTimeout(stopped?.timer);
    const { output, outputOmitted } = this.output;
    const result: AttemptResult = { status: stopped?.status ?? status, error: null, output, code };
    if (outputOmitted) result.outputOmitted = outputOmitted;
    if (this.writer) result.mayHaveSavedOutput = true;
    if (stopped) Object.assign(result, describeStop(stopped.status, stopped.reason));
    else if (status === 'failed') Object.assign(result, describeThrown(thrown), { thrown });
    else if (status === 'skipped') result.error = 'A middleware did not call next()';
    if (usedSteps || this.progress) Object.assign(result, this.advance);
    if (usedSteps?.saved.hasAdvanced) result.hasAdvanced = true;
    this.result = result;
    this.setup.ended(this, result);
  }
}

function describeStop(status: RunStatus, reason: Error): Partial<AttemptResult> {
  if (reason instanceof Suspension) return { suspendedBy: reason.by, resumesAt: reason.until };
  return { error: reason.message, thrown: reason, advice: { isPermanent: status === 'failed' } };
}
