import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkOptions } from '../check-options.js';
import { Cron } from '../cron.js';
import type { AnyHandler } from '../model/action.js';
import type { Alert } from '../model/alert.js';
import { checkCallOptions } from '../model/call-options.js';
import { callHandler } from '../model/handler.js';
import type { Run } from '../model/run-view.js';
import type { AlertOptions, Handlers, Options, QueueOptions } from '../options.js';
import { parseDuration } from '../schedule/duration.js';
import { hostZone } from '../schedule/host-zone.js';
import { locate, normalizeMoment } from '../schedule/moment.js';
import type { Duration } from '../schedule/types.js';
import { zoneNamed } from '../schedule/zone.js';
import { memoryStore } from '../store/memory.js';
import { Process } from './process.js';

/** A Date, epoch milliseconds or ISO text. Text with no offset is in the site's zone. */
export type Moment = Date | number | string;

/** A site under test: its state is in memory, and its clock moves only when it is told to. */
export class TestSite<Context = unknown, Named extends Handlers<Context> = Handlers<Context>> {
  /** Those that the site has sent, oldest first, if it has the `alerts` option. */
  readonly alerts: Alert[] = [];
  private readonly store = memoryStore();
  private process: Process;
  private time: number;
  private ended: Run[] = [];
  private crashing: Promise<void> | undefined;
  /** The steps at which a crash was asked for, and which a whole visit did not reach. */
  private readonly missed = new Set<string>();
  private scratch: string | undefined;

  /** @internal */
  constructor(
    private options: Options,
    how: { start?: Moment },
  ) {
    if (options instanceof Cron) {
      throw new TypeError('testSite takes the options that you give to createCron, not the cron');
    }
    checkOptions(options);
    checkCallOptions('testSite', how, ['start']);
    this.time = this.instant(how.start ?? options.now?.() ?? Date.now(), 'start');
    this.process = this.boot();
  }

  /** The present process's cron. A restart or a crash replaces it. */
  get cron(): Cron<Context, Named> {
    return this.process.cron as unknown as Cron<Context, Named>;
  }

  get now(): Date {
    return new Date(this.time);
  }

  /** The scratch folders that stand in for those of the `queue` option. */
  get folders(): Pick<QueueOptions, 'pickupDir' | 'priorityDir'> {
    const { sizeLimit, pickupDir, priorityDir } = this.options.queue ?? {};
    const folder = (name: string) => {
      this.scratch ??= mkdtempSync(join(tmpdir(), 'visitcron-test-'));
      return join(this.scratch, name);
    };
    return {
      pickupDir: pickupDir || sizeLimit ? folder('pickup') : undefined,
      priorityDir: priorityDir ? folder('priority') : undefined,
    };
  }

  /** Moves the clock on. Nothing runs until the next visit. */
  advance(duration: Duration): this {
    this.time += parseDuration(duration, 'duration');
    return this;
  }

  /** Sets the clock, also backwards. Nothing runs until the next visit. */
  setTime(moment: Moment): this {
    this.time = this.instant(moment, 'time');
    return this;
  }

  /** Does all that is due. Gives the runs that have ended since the last visit, oldest first. */
  async visit(): Promise<Run[]> {
    const { process } = this;
    const point = process.crashPoint;
    await process.visit();
    await this.crashing;
    if (point && point === this.process.crashPoint) this.missed.add(point.step);
    return process === this.process ? this.ended.splice(0) : [];
  }

  /** Lets runs end or reach a save, and starts a new process. `changes` are the options of a new version. */
  async restart(changes: Options<Context, Named> = {}): Promise<void> {
    checkOptions(changes);
    await this.stop();
    this.options = { ...this.options, ...(changes as Options) };
    this.process = this.boot();
    await this.cron.ready();
  }

  /** Ends the process as `kill -9` would, with its runs unrecorded, and starts a new one. */
  async crash(): Promise<void> {
    await this.process.crash();
    this.process = this.boot();
    await this.cron.ready();
  }

  /**
   * Makes the present process crash in the step or sleep with this name: when its code has run, and
   * before its result is saved. With `checkpoints`, it crashes at the save that follows so many of
   * them. With `saved`, that save is written first.
   */
  crashAt(step: string, how: { saved?: boolean; checkpoints?: number } = {}): this {
    if (typeof step !== 'string')
      throw new TypeError('crashAt takes the name of a step or a sleep');
    checkCallOptions('crashAt', how, ['saved', 'checkpoints']);
    const { saved = false, checkpoints } = how;
    if (checkpoints !== undefined && !(Number.isInteger(checkpoints) && checkpoints >= 0))
      throw new TypeError('crashAt: "checkpoints" must be a whole number, 0 or more');
    const crash = () => {
      this.missed.delete(step);
      this.crashing = this.crash();
      return this.crashing;
    };
    this.process.crashPoint = { step, saved, checkpoints, crash };
    return this;
  }

  /** Aborts what still runs, and removes the scratch folders. Rejects if a `crashAt` was missed. */
  async close(): Promise<void> {
    await this.stop({ timeout: 0 });
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
    const [step] = this.missed;
    this.missed.clear();
    if (step === undefined) return;
    throw new Error(
      `crashAt("${step}") never crashed: no run saved a step or a sleep with that name. Check the name, and that the job was due.`,
    );
  }

  /** A process that crashed while it was closing would never finish that, so `crashAt` ends here. */
  private async stop(how?: { timeout: number }): Promise<void> {
    this.process.crashPoint = undefined;
    // If that crash has failed to start the next process, a visit has reported it.
    await this.crashing?.catch(() => {});
    await this.cron.close(how);
  }

  /** Every option through which the real site's files or state could change is replaced. */
  private boot(): Process {
    const { alerts } = this.options;
    const options: Options = {
      ...this.options,
      now: () => this.time,
      stateDir: undefined,
      runLog: undefined,
      alerts: alerts && { handler: this.collecting(alerts.handler) },
      queue: { ...this.options.queue, ...this.folders },
      timer: false,
      keepAwake: undefined,
      execute: true,
      guest: false,
    };
    return new Process(options, this.store, (run) => this.ended.push(run));
  }

  /** Notes each alert, then gives it to the site's own handler. A wrong name is left to be reported. */
  private collecting(given: AlertOptions['handler'] = () => {}): AlertOptions['handler'] {
    const handler = typeof given === 'string' ? this.options.handlers?.[given] : given;
    if (handler === undefined) return given;
    return (run) => {
      if (run.attempt === 1) this.alerts.push(run.args);
      return callHandler(handler as AnyHandler, run);
    };
  }

  private instant(moment: Moment, name: string): number {
    const tidied = normalizeMoment(typeof moment === 'number' ? new Date(moment) : moment, name);
    return locate(tidied, zoneNamed(this.options.timezone ?? hostZone())).instant;
  }
}
