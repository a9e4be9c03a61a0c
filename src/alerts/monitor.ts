import type { EventEmitter } from 'node:events';
import type { Engine } from '../engine/engine.js';
import { serial } from '../engine/serial.js';
import { isAlert } from '../model/alert.js';
import { messageOf, type Problem } from '../model/problem.js';
import type { Run } from '../model/run-view.js';
import { HOUR, MINUTE } from '../schedule/civil.js';
import type { Alerter } from './alerter.js';

/** In work that goes on, the first check waits this long, so that failures are told together. */
const FIRST_BUSY_SECONDS = 5;
/** A due job that has got no permit in this time is overdue, though the process is working. */
const CHANCE_SECONDS = 600;
const EXTRA_BUDGET_MS = 1000;
const BAD_ENDS = ['failed', 'timedOut', 'interrupted', 'cancelled', 'skipped'];

/** Decides when to check for alerts, since `health()` reads every job and costs several queries. */
export class Monitor {
  /** On the site's clock: the last check that could also find overdue work. */
  private checkedAt = -Infinity;
  private heldUntil = Infinity;
  private hasBadNews = false;
  private jobsHaveChanged = false;
  private seenVersions = '';
  private seenDefinitions: readonly Problem[] | undefined;
  private workHadChance = false;
  private hasBudget = false;
  private busySeconds = 0;
  private checking: Promise<void> | undefined;
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly engine: Engine,
    private readonly alerter: Alerter,
    events: EventEmitter,
    /** False for a tool that has not been told to work. */
    private readonly startsWork: () => boolean,
  ) {
    for (const status of BAD_ENDS) {
      events.on(status, (run: Run) => {
        this.hasBadNews ||= !isAlert(run);
      });
    }
    engine.poller.subscribe(({ jobs, removedJobs }) => {
      this.jobsHaveChanged ||= jobs.length + removedJobs.length > 0;
    });
    this.timer = setInterval(() => this.tick(), 1000).unref();
  }

  /** Until when a new process may go without a check, if nothing is written meanwhile. */
  get dueAt(): number {
    if (this.engine.poller.settings.paused) return Infinity;
    if (this.hasNews) return 0;
    // Some problems end by time alone.
    const rest = this.alerter.outbox.state.open.length > 0 ? HOUR : Infinity;
    const afterCheck = this.checkedAt + (this.jobsHaveChanged ? MINUTE : rest);
    return this.checkedAt === -Infinity ? 0 : Math.min(this.heldUntil, afterCheck);
  }

  triggered(budget = Infinity): void {
    this.hasBudget = budget < Infinity;
  }

  /** Call when triggered work has gone idle. Resolves when the alerts have been tried. */
  async afterTrigger(): Promise<void> {
    await this.checking;
    const now = this.engine.now();
    const isStale = Math.abs(now - this.checkedAt) >= MINUTE;
    if (isStale || now >= this.heldUntil || this.hasNews) await this.check(true);
    await this.engine.dispatcher.idle();
  }

  async end(): Promise<void> {
    clearInterval(this.timer);
    await this.checking;
  }

  /** A run has gone wrong, or something has happened that may have ended a problem. */
  private get hasNews(): boolean {
    const { problems } = this.engine.options.definitions;
    const isReloaded = this.seenDefinitions !== undefined && this.seenDefinitions !== problems;
    return this.hasBadNews || isReloaded || this.seenVersions !== this.openVersions();
  }

  private openVersions(): string {
    const { open } = this.alerter.outbox.state;
    const versionOf = (id?: string) => id && this.engine.jobs.get(id)?.record?.version;
    return open.map(({ problem }) => versionOf(problem.jobId)).join();
  }

  /** Covers runs that no trigger began, and work that never goes idle. */
  private tick(): void {
    const { isIdle, isClosing } = this.engine.dispatcher;
    if (isClosing) clearInterval(this.timer);
    this.busySeconds = isIdle ? 0 : this.busySeconds + 1;
    const isDue = isIdle ? this.hasNews : this.busySeconds % 60 === FIRST_BUSY_SECONDS;
    if (isDue && this.startsWork()) void this.check(this.busySeconds > CHANCE_SECONDS);
  }

  private check(workHadChance: boolean): Promise<void> {
    this.workHadChance ||= workHadChance;
    this.checking = this.checkInTurn();
    return this.checking;
  }

  private startAlerts(isForTrigger: boolean): void {
    const { dispatcher, tasks } = this.engine;
    // What a trigger's budget has left undone must not all start now, with no limit.
    const isLimited = isForTrigger && this.hasBudget && dispatcher.isIdle;
    tasks.expect(0);
    this.engine.startTasks();
    if (isLimited) dispatcher.claimUntil(performance.now() + EXTRA_BUDGET_MS);
  }

  private readonly checkInTurn = serial(async () => {
    const { engine, workHadChance } = this;
    const { dispatcher, poller, options, reporter } = engine;
    this.workHadChance = false;
    // In each of these cases, the task of an alert could not start here.
    if (dispatcher.isClosing || engine.fault.problem) return;
    if (poller.settings.paused || !options.executes()) return;
    this.hasBadNews = false;
    if (workHadChance) this.checkedAt = engine.now();
    try {
      const { queued, heldUntil } = await this.alerter.check(workHadChance);
      if (queued) this.startAlerts(workHadChance);
      this.heldUntil = heldUntil;
      this.jobsHaveChanged = false;
    } catch (error) {
      this.heldUntil = engine.now();
      const message = `Alerts could not be queued, and will be tried again: ${messageOf(error)}`;
      reporter.problem({ level: 'warning', kind: 'store', message });
    }
    this.seenVersions = this.openVersions();
    this.seenDefinitions = options.definitions.problems;
  });
}
