import { parseUrlAction } from '../definitions/url-action.js';
import type { Engine } from '../engine/engine.js';
import { messageOf, type Problem } from '../model/problem.js';
import { MAX_DELAY } from '../model/time.js';
import type { KeepAwakeOptions } from '../options.js';
import { parseDuration } from '../schedule/duration.js';
import { Pinger, type PingFailure } from './pinger.js';

/** Work that is due to go on within this long keeps the site awake. */
const SOON_MS = 10 * 60_000;
const EVERY_MS = 3000;
/** Work that is over sooner than this needs no request. */
const FIRST_MS = 1000;
const RECHECK_MS = 60_000;

/** Whether work is running or waiting, or begun work is due to go on soon. */
export function hasWorkLeft(engine: Engine, now: number): boolean {
  const { isIdle, isOutOfBudget, resumesAt } = engine.dispatcher.outlook;
  return !isIdle || isOutOfBudget || resumesAt <= now + SOON_MS || engine.isHeldUp;
}

/**
 * Whether a retry that is due soon waits for code that ignores its signal. That code may never
 * end, so it is no reason to keep this process, only to have another started after it.
 */
export function hasRetryBehindOverrun({ workers }: Engine, now: number): boolean {
  return workers
    .flatMap(({ overruns }) => [...overruns.values()])
    .some(({ run, retryIn }) => retryIn !== null && run.endedAt + retryIn <= now + SOON_MS);
}

/** Requests the site's own beacon while work is left, so that the host sees a site in use. */
export class KeepAwake {
  readonly pinger: Pinger;
  private readonly origin: string;
  private readonly every: number;
  private readonly always: boolean;
  private timer: NodeJS.Timeout | undefined;
  /** On the site's clock: from when pings are needed, as the timer was last set. */
  private timerFor = Infinity;
  private failures = 0;
  private checkedAt = -Infinity;
  private isStopped = false;

  /** Gives a problem in its place if the option cannot be used. */
  static from(option: string | KeepAwakeOptions, engine: Engine): KeepAwake | Problem {
    try {
      return new KeepAwake(typeof option === 'string' ? { url: option } : option, engine);
    } catch (error) {
      const message = `The option "keepAwake" cannot be used: ${messageOf(error)}`;
      return { level: 'error', kind: 'keepAwake', message };
    }
  }

  private constructor(
    { url, always = false, every = EVERY_MS }: KeepAwakeOptions,
    private readonly engine: Engine,
  ) {
    const beacon = parseUrlAction({ url }, '.');
    this.origin = new URL(beacon.url).origin;
    this.pinger = new Pinger(engine, beacon);
    this.every = Math.min(Math.max(parseDuration(every, 'every'), 100), MAX_DELAY);
    this.always = always;
  }

  /** On the site's clock: from when the site has to be kept awake. */
  get neededFrom(): number {
    const { outlook } = this.engine.dispatcher;
    const isNeeded =
      hasWorkLeft(this.engine, -Infinity) || (this.always && outlook.dueAt < Infinity);
    return isNeeded ? -Infinity : outlook.resumesAt - SOON_MS;
  }

  /** Call whenever the outlook may have changed. */
  update(): void {
    const from = this.engine.dispatcher.hasBegun ? this.neededFrom : Infinity;
    if (from < this.timerFor) this.wait(from, Math.min(FIRST_MS, this.every));
  }

  /** Lets the report of a wrong address end once that is put right, though no work is left. */
  recheck(): void {
    const isNoted = this.engine.poller.settings.pingFailure;
    if (isNoted && performance.now() - this.checkedAt > RECHECK_MS) void this.ping(false);
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private wait(from: number, atLeast: number): void {
    clearTimeout(this.timer);
    const now = this.engine.now();
    // Once pings are due, no change of the outlook may put the next one off.
    this.timerFor = from <= now ? -Infinity : from;
    if (from === Infinity || this.isStopped) return;
    const delay = Math.max(atLeast, Math.min(from - now, RECHECK_MS));
    this.timer = this.engine.detached(() => setTimeout(this.tick, delay).unref());
  }

  private readonly tick = (): void => {
    const from = this.neededFrom;
    if (from <= this.engine.now()) void this.ping(true);
    this.wait(from, this.every);
  };

  private async ping(toSelf: boolean): Promise<void> {
    this.checkedAt = performance.now();
    const failure = await this.pinger.ping(toSelf);
    if (!this.isStopped) await this.note(failure).catch(() => {});
  }

  /** It is kept in the store, since another process may be asked for `health()`. */
  private async note(failure: PingFailure | null): Promise<void> {
    const { poller, reporter } = this.engine;
    this.failures = failure ? this.failures + 1 : 0;
    if (failure === null) {
      if (poller.settings.pingFailure) await poller.configure({ pingFailure: null });
      return;
    }
    const isLasting = this.failures > 1 || poller.settings.pingFailure?.level === 'error';
    const problem: Problem = {
      level: failure.isCertain || isLasting ? 'error' : 'warning',
      kind: 'keepAwake',
      message: `The keepAwake address at ${this.origin} ${failure.cause}. The host may stop the site while work is left. Give the public address of this site's beacon route, and keep caches off it.`,
    };
    reporter.problem(problem, `keepAwake ${problem.level}`);
    await poller.configure({ pingFailure: problem });
  }
}
