import type { Services } from '../engine/context.js';
import type { Enqueue } from '../model/action.js';
import type { Problem } from '../model/problem.js';
import { HOUR, MINUTE } from '../schedule/civil.js';
import type { SiteOptions } from './facade.js';
import { OutageMarker } from './outage-marker.js';
import { ResumeTimer } from './resume-timer.js';

/** A database that restarts is back sooner than this. */
const LASTING_MS = MINUTE;
/** The end is told no sooner than this after the beginning, so a store that flaps sends few. */
const SHORTEST_OUTAGE_MS = HOUR;
const REMIND_AFTER_MS = 24 * HOUR;

const OVER: Problem = { level: 'error', kind: 'store', message: 'The store could not be used.' };

export interface OutageSetup extends Pick<Services, 'now' | 'reporter' | 'detached'> {
  options: SiteOptions;
  /** Null if the site has another store and names no folder. */
  stateDir: string | null;
  enqueue: Enqueue;
  /** Tries the store, and gives what is wrong with it. It never rejects. */
  probe(): Promise<Problem | null>;
}

/** Alerts the owner to a store that stays down. Other alerts are tasks, and so need the store. */
export class OutageWatch {
  /** On the site's clock. */
  private checkAt = Infinity;
  private checking: Promise<void> | undefined;
  private isStopped = false;
  private readonly timer: ResumeTimer;
  private readonly marker: OutageMarker;

  constructor(private readonly setup: OutageSetup) {
    this.timer = new ResumeTimer(setup.now, () => this.checkIfDue().then(() => true));
    this.marker = new OutageMarker(setup.stateDir ?? setup.options.root);
  }

  /** Call at each failure of the store. */
  storeFailed(): void {
    if (this.checkAt === Infinity && !this.checking) this.checkLater();
  }

  /** The process that told of an outage may have been stopped before its end. */
  storeOpened(): void {
    if (this.marker.time !== undefined) this.storeFailed();
  }

  /** It never rejects. */
  async checkIfDue(): Promise<void> {
    if (this.checkAt < Infinity && this.setup.now() >= this.checkAt) {
      this.checkAt = Infinity;
      this.checking = this.check().then((goesOn) => {
        this.checking = undefined;
        if (goesOn) this.checkLater();
      });
    }
    await this.checking;
  }

  /** Resolves when an alert that is being sent has been. */
  async stop(): Promise<void> {
    this.isStopped = true;
    this.checkAt = Infinity;
    this.timer.set(Infinity);
    await this.checking;
  }

  private checkLater(): void {
    if (this.isStopped) return;
    this.checkAt = this.setup.now() + LASTING_MS;
    // The failure may have been that of a visitor's enqueue.
    this.setup.detached(() => this.timer.set(this.checkAt));
  }

  /** True while the outage lasts, or its end has yet to be told. */
  private async check(): Promise<boolean> {
    const { marker } = this;
    const { now, probe } = this.setup;
    const problem = await probe();
    if (this.isStopped) return false;
    const toldAt = marker.time;
    const age = Math.abs(now() - (toldAt ?? now()));
    if (problem) {
      if (age >= REMIND_AFTER_MS) marker.clear();
      const isUntold = marker.time === undefined && marker.set(now());
      if (isUntold && !(await this.send('began', problem))) marker.clear();
      return true;
    }
    if (toldAt === undefined) return false;
    if (age < SHORTEST_OUTAGE_MS) return true;
    if (marker.clear()) await this.send('ended', OVER);
    return false;
  }

  /** False if no channel has taken it, or a deploy has removed the code that sends it. */
  private send(state: 'began' | 'ended', problem: Problem): Promise<boolean> {
    const { setup } = this;
    return import('../alerts/outage.js')
      .then(({ sendOutageAlert }) => sendOutageAlert(setup.options, setup, { state, problem }))
      .catch(() => false);
  }
}
