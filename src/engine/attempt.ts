import { AsyncResource } from 'node:async_hooks';
import { format } from 'node:util';
import type { RunStatus } from '../model/run.js';
import { describeThrown } from '../model/thrown.js';
import { SKIPPED } from './middleware.js';
import type { AttemptResult, Claim } from './source.js';

const MAX_OUTPUT = 16 * 1024;

export interface Limits {
  /** Milliseconds until it is stopped as `timedOut`. */
  timeout: number;
  /** Milliseconds that its code gets to settle once it has been told to stop. */
  grace: number;
}

/** One attempt in this process. It ends when its code settles, or soon after it is stopped. */
export class Attempt {
  /** Null until it has ended. */
  result: AttemptResult | null = null;
  /** Set if it ended while its code was still running. Resolves when the code has settled. */
  overrun: Promise<void> | null = null;
  /** On the clock of `performance.now()`. */
  readonly deadline: number;
  private output = '';
  private code: number | null = null;
  private stopped: { status: RunStatus; reason: Error; timer: NodeJS.Timeout } | undefined;
  /** Keeps the async context that its code enters from later runs, and a canceller's from it. */
  private readonly scope = new AsyncResource('visitcron.run');
  private controller: AbortController | undefined;
  private settled: Promise<void> | null = null;

  constructor(
    readonly claim: Claim,
    readonly limits: Limits,
    private readonly ended: (attempt: Attempt, result: AttemptResult) => void,
  ) {
    this.deadline = performance.now() + limits.timeout;
  }

  /** Made on demand, since making one costs as much as the rest of a quick run. */
  get signal(): AbortSignal {
    return this.abortController().signal;
  }

  start(code: () => unknown): void {
    try {
      const returned = this.scope.runInAsyncScope(code) as PromiseLike<unknown> | undefined;
      if (typeof returned?.then === 'function') {
        this.settled = Promise.resolve(returned).then(
          (value) => this.end(value === SKIPPED ? 'skipped' : 'succeeded'),
          (error) => this.end('failed', error),
        );
        return;
      }
    } catch (error) {
      this.end('failed', error);
      return;
    }
    this.end('succeeded');
  }

  /** Aborts the signal. From here on the attempt has this status, whatever its code does. */
  stop(status: 'timedOut' | 'cancelled' | 'interrupted', message: string): void {
    if (this.result !== null || this.stopped) return;
    const timer = setTimeout(() => {
      this.overrun = this.settled;
      this.end(status);
    }, this.limits.grace);
    const reason = new DOMException(message, status === 'timedOut' ? 'TimeoutError' : 'AbortError');
    this.stopped = { status, reason, timer };
    this.scope.runInAsyncScope(() => this.abortController().abort(reason));
  }

  log(parts: unknown[]): void {
    this.output += `${this.output && '\n'}${format(...parts)}`;
    if (this.output.length > 4 * MAX_OUTPUT) this.output = this.output.slice(-MAX_OUTPUT - 1);
  }

  /** The HTTP status or the exit code. */
  setCode(code: number): void {
    this.code = code;
  }

  private abortController(): AbortController {
    this.controller ??= new AbortController();
    return this.controller;
  }

  private end(status: RunStatus, thrown?: unknown): void {
    if (this.result !== null) return;
    const { stopped, code } = this;
    clearTimeout(stopped?.timer);
    const cut = this.output.length > MAX_OUTPUT;
    // The copy lets go of the long text, which a slice would keep in memory.
    const output = cut ? `…${Buffer.from(this.output.slice(1 - MAX_OUTPUT))}` : this.output;
    const result: AttemptResult = { status: stopped?.status ?? status, error: null, output, code };
    if (stopped) Object.assign(result, { error: stopped.reason.message, thrown: stopped.reason });
    else if (status === 'failed') Object.assign(result, describeThrown(thrown), { thrown });
    else if (status === 'skipped') result.error = 'A middleware did not call next()';
    this.result = result;
    this.ended(this, result);
  }
}
