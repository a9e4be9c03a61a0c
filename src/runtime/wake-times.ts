import type { Outlook } from '../engine/dispatcher.js';
import type { Trigger } from '../model/run.js';
import type { Facade } from './facade.js';
import { ResumeTimer } from './resume-timer.js';
import { WakeTimer } from './wake-timer.js';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
/** For a clock of the user's own, which may stand still just before the wake time. */
const STANDSTILL_MS = 50;

/** Decides when a runtime next looks for work: it sets the gate for visits, and the timers. */
export class WakeTimes {
  /** Null unless the site has the option `timer`, or has called `work()`. */
  private timer: WakeTimer | null = null;
  private readonly resumeTimer: ResumeTimer;
  private readonly retryTimer = new ResumeTimer(
    () => performance.now(),
    () => this.retry(),
  );
  /** The last trigger, if it could not reach the store. */
  private failed: { by: Trigger; budget: number | undefined; waitMs: number } | null = null;
  /** While it is true, not even begun work goes on by itself. */
  private needsTrigger: boolean;
  private isStopped = false;
  /** What the site's clock showed at the last look. */
  private lookedAt: number | undefined;

  constructor(
    private readonly facade: Facade,
    private readonly now: () => number,
    /** Goes on with the begun work that is due. Gives false if it has to be called again. */
    resume: () => Promise<boolean>,
  ) {
    const { timer, guest = false } = facade.options;
    this.resumeTimer = new ResumeTimer(now, resume);
    this.needsTrigger = guest;
    if (timer && !guest) this.startTimer();
  }

  /** From now on, slots start on time with no visitor. */
  startTimer(): void {
    if (this.timer || this.isStopped) return;
    const { gate, detached } = this.facade;
    const timer = new WakeTimer(
      () => void gate.trigger('timer'),
      () => gate.lookEveryMs,
    );
    this.timer = timer;
    detached(() => timer.within(0));
  }

  noteLook(at: number): void {
    this.facade.gate.noteLook(at);
    this.lookedAt = at;
  }

  /** Repeats the trigger, ever less often, since on a quiet site the next may be hours away. */
  lookFailed(by: Trigger, budget: number | undefined): void {
    if (this.needsTrigger) return;
    const waitMs = this.failed
      ? Math.min(2 * this.failed.waitMs, LONGEST_RETRY_MS)
      : FIRST_RETRY_MS;
    this.failed = { by, budget, waitMs };
    this.retryTimer.set(performance.now() + waitMs);
  }

  lookSucceeded(): void {
    this.failed = null;
    this.retryTimer.set(Infinity);
  }

  /** Until `hasBegun`, the process may be a script that only reads, so it resumes nothing. */
  update({ dueAt, resumesAt, isIdle, isOutOfBudget }: Outlook, hasBegun: boolean): void {
    const { gate, options } = this.facade;
    const resumes = hasBegun && !isOutOfBudget && !this.needsTrigger;
    this.resumeTimer.set(resumes ? resumesAt : Infinity);
    gate.setDueAt(this.isStopped ? Infinity : dueAt);
    gate.setBusy(!isIdle);
    if (this.timer === null || dueAt === Infinity) return;
    const now = this.now();
    const standsStill = options.now !== undefined && now === this.lookedAt;
    this.timer.within(Math.max(dueAt - now, standsStill && dueAt > now ? STANDSTILL_MS : 0));
  }

  /** From now on nothing starts without a trigger. */
  waitForTriggers(): void {
    this.needsTrigger = true;
    this.resumeTimer.set(Infinity);
    this.retryTimer.set(Infinity);
  }

  stop(): void {
    this.isStopped = true;
    this.timer?.stop();
    this.waitForTriggers();
  }

  private async retry(): Promise<boolean> {
    if (this.failed) void this.facade.gate.trigger(this.failed.by, this.failed.budget);
    return true;
  }
}
