import { AsyncResource } from 'node:async_hooks';
import { format, inspect, types } from 'node:util';
import type { Ending } from './verdict.js';

const MAX_OUTPUT = 16 * 1024;
const MAX_ERROR = 4 * 1024;

export interface RunFacts {
  id: string;
  jobId: string | null;
  scheduledAt: number;
  previousAt: number | undefined;
  attempt: number;
  args: unknown;
}

/** One attempt in this process. It ends when its code settles, or soon after it is stopped. */
export class Execution {
  ending: Ending | null = null;
  /** Set if it has ended while its code runs on. Resolves when the code has settled. */
  lingering: Promise<void> | null = null;
  /** On the clock of `performance.now()`. */
  deadline = Infinity;
  /** How long its code gets to settle once it has been stopped. */
  grace = 20;
  code: number | null = null;
  /** How many tasks or runs its code is waiting for. */
  waits = 0;
  /** Whether a call from its code can be traced to it. */
  traced = false;
  /** Resolves with `ending`. Null if the code returned at once. */
  ended: Promise<unknown> | null = null;
  private output = '';
  private stopped: { status: Ending['status']; reason: string; timer: NodeJS.Timeout } | null =
    null;
  /** Keeps what its code enters from later runs, and a canceller's context from its listeners. */
  private readonly scope = new AsyncResource('visitcron.run');
  private controller: AbortController | null = null;
  private settled: Promise<void> | null = null;
  private announce: ((value: unknown) => void) | null = null;

  constructor(
    readonly facts: RunFacts,
    readonly timeout: number,
    readonly group: string | null,
  ) {}

  /** Made on demand, since making one costs as much as the rest of a quick run. */
  get signal(): AbortSignal {
    return this.abortController().signal;
  }

  start(code: () => unknown): void {
    try {
      const result = this.scope.runInAsyncScope(code) as PromiseLike<unknown> | undefined;
      if (typeof result?.then !== 'function') this.end('succeeded', null);
      else {
        this.ended = new Promise((resolve) => {
          this.announce = resolve;
        });
        this.settled = Promise.resolve(result).then(
          () => this.settle('succeeded', null),
          (error) => this.settle('failed', describe(error)),
        );
      }
    } catch (error) {
      this.end('failed', describe(error));
    }
  }

  stop(status: 'timedOut' | 'cancelled' | 'interrupted', reason: string): void {
    if (this.ending !== null || this.stopped !== null) return;
    const timer = setTimeout(() => {
      this.lingering = this.settled;
      this.end(status, reason);
    }, this.grace);
    this.stopped = { status, reason, timer };
    const name = status === 'timedOut' ? 'TimeoutError' : 'AbortError';
    this.scope.runInAsyncScope(() => this.abortController().abort(new DOMException(reason, name)));
  }

  log(parts: unknown[]): void {
    this.output += `${this.output && '\n'}${format(...parts)}`;
    if (this.output.length > 4 * MAX_OUTPUT) this.output = this.output.slice(-MAX_OUTPUT - 1);
  }

  private abortController(): AbortController {
    this.controller ??= new AbortController();
    return this.controller;
  }

  private settle(status: Ending['status'], error: string | null): void {
    const { stopped } = this;
    clearTimeout(stopped?.timer);
    this.lingering = null;
    this.end(stopped?.status ?? status, stopped?.reason ?? error);
  }

  private end(status: Ending['status'], error: string | null): void {
    if (this.ending !== null) return;
    const cut = this.output.length > MAX_OUTPUT;
    // The copy lets go of the long text, which a slice would keep in memory.
    const output = cut ? `…${Buffer.from(this.output.slice(1 - MAX_OUTPUT))}` : this.output;
    this.ending = { status, error, output, code: this.code };
    this.announce?.(null);
  }
}

function describe(thrown: unknown): string {
  try {
    const messages: string[] = [];
    for (let error = thrown; messages.length < 3; error = error.cause) {
      if (!types.isNativeError(error) && !(error instanceof Error)) {
        messages.push(typeof error === 'string' ? error : inspect(error));
        break;
      }
      const message = String(error.message || error.name);
      if (!messages[0]?.includes(message)) messages.push(message);
      if (!(error.cause instanceof Error)) break;
    }
    return messages.join(': ').slice(0, MAX_ERROR);
  } catch {
    return 'It threw a value that cannot be shown';
  }
}
