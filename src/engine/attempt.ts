import { AsyncResource } from 'node:async_hooks';
import { format } from 'node:util';
import type { Result } from '../model/run.js';
import type { Claim } from './source.js';
import { describeThrown } from './thrown.js';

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
  result: Result | null = null;
  /** Set if it ended while its code was still running. Resolves when the code has settled. */
  overrun: Promise<void> | null = null;
  /** On the clock of `performance.now()`. */
  readonly deadline: number;
  private output = '';
  private code: number | null = null;
  private stopped: { status: Result['status']; reason: string; timer: NodeJS.Timeout } | undefined;
  /** Keeps the async context that its code enters from later runs, and a canceller's from it. */
  private readonly scope = new AsyncResource('visitcron.run');
  private controller: AbortController | undefined;
  private settled: Promise<void> | null = null;

  constructor(
    readonly claim: Claim,
    readonly limits: Limits,
    private readonly ended: (attempt: Attempt, result: Result) => void,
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
          () => this.settle('succeeded', null),
          (error) => this.settle('failed', describeThrown(error)),
        );
        return;
      }
    } catch (error) {
      this.settle('failed', describeThrown(error));
      return;
    }
    this.settle('succeeded', null);
  }

  /** Aborts the signal. From here on the attempt has this status, whatever its code does. */
  stop(status: 'timedOut' | 'cancelled' | 'interrupted', reason: string): void {
    if (this.result !== null || this.stopped) return;
    const timer = setTimeout(() => {
      this.overrun = this.settled;
      this.end(status, reason);
    }, this.limits.grace);
    this.stopped = { status, reason, timer };
    const name = status === 'timedOut' ? 'TimeoutError' : 'AbortError';
    this.scope.runInAsyncScope(() => this.abortController().abort(new DOMException(reason, name)));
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

  private settle(status: Result['status'], error: string | null): void {
    const { stopped } = this;
    clearTimeout(stopped?.timer);
    this.end(stopped?.status ?? status, stopped?.reason ?? error);
  }

  private end(status: Result['status'], error: string | null): void {
    if (this.result !== null) return;
    const cut = this.output.length > MAX_OUTPUT;
    // The copy lets go of the long text, which a slice would keep in memory.
    const output = cut ? `…${Buffer.from(this.output.slice(1 - MAX_OUTPUT))}` : this.output;
    this.result = { status, error, output, code: this.code };
    this.ended(this, this.result);
  }
}
