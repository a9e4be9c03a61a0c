import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { MAX_TASK_BYTES, parseTask } from '../definitions/task-input.js';
import { Reporter } from '../engine/reporter.js';
import { MAX_DELAY } from '../engine/runner.js';
import { abortRuns, shutDown } from '../engine/shutdown.js';
import { StoreFault } from '../engine/store-fault.js';
import type { TaskInput } from '../model/inputs.js';
import { messageOf, type Problem } from '../model/problem.js';
import { refusal } from '../model/refusal.js';
import type { Trigger } from '../model/run.js';
import type { Task } from '../model/task.js';
import type { Health } from './api.js';
import type { Assembly } from './assemble.js';
import { Bedtime } from './bedtime.js';
import { closeOnHostExit } from './passenger.js';
import type { RunLog } from './run-log.js';
import type { Site } from './site.js';
import type { Slumber } from './slumber.js';

const RUN_LOG_BYTES = 1024 * 1024;

export interface Waking extends Omit<Assembly, 'reporter' | 'fault' | 'slept'> {
  slumber: Slumber | null;
  close(timeout: number): Promise<void>;
}

/** Opens the site when it is first needed, again after each failure, and closes it. */
export class Awake {
  open: Site | null = null;
  private readonly reporter: Reporter;
  private readonly fault: StoreFault;
  private opening: Promise<Site> | null = null;
  private bedtime: Bedtime | null = null;
  private runLog: RunLog | null = null;
  private forgetHost: (() => void) | undefined;
  /** Tasks that are waiting for the store to open, which later ones must not overtake. */
  private early = 0;
  private closed = false;

  constructor(private readonly waking: Waking) {
    const { options, events } = waking.host;
    this.reporter = new Reporter(events, options.logger ?? console);
    this.fault = new StoreFault(this.reporter, (!options.store && waking.stateDir) || undefined);
  }

  site(): Promise<Site> {
    if (this.closed) return Promise.reject(refusal('closed', 'The cron has been closed'));
    this.opening ??= this.waking.host.detached(() => this.connect());
    return this.opening;
  }

  /** Never rejects. */
  async trigger(by: Trigger, budget: number | undefined): Promise<void> {
    try {
      await (await this.site()).trigger(by, budget);
      await this.bedtime?.consider();
    } catch (error) {
      if (!this.closed && this.fault.problem === null) this.fault.set(error);
    }
  }

  enqueue(input: TaskInput): Promise<{ id: string }> {
    const { root, queue } = this.waking.host.options;
    const task = parseTask(input, root, queue?.maxTaskBytes ?? MAX_TASK_BYTES);
    const wait = input.wait === true;
    if (this.open && !this.closed && this.early === 0) return this.open.queue.add(task, wait);
    // The caller may change the arguments while the store is being opened.
    const copy = JSON.parse(JSON.stringify(task)) as Task;
    this.early++;
    return this.site()
      .finally(() => this.early--)
      .then((site) => site.queue.add(copy, wait));
  }

  async health(): Promise<Health> {
    const found = await this.site()
      .then((site) => site.problems())
      .catch((error): Problem[] =>
        this.fault.problem ? [] : [{ level: 'error', kind: 'store', message: messageOf(error) }],
      );
    const problems = this.fault.problem ? [this.fault.problem, ...found] : found;
    return { ok: problems.every(({ level }) => level !== 'error'), problems };
  }

  async close(timeout: number): Promise<void> {
    // No await may come first when the site is open, or a backlog would claim once more.
    const site = this.open ?? (await this.opening?.catch(() => null));
    if (site) {
      await shutDown(site.engine, timeout, async () => {
        await site.parts.folders?.collecting;
        await this.bedtime?.end();
      });
    }
    this.closed = true;
    this.runLog?.flush();
    this.forgetHost?.();
  }

  /** Aborts whatever still runs after this many milliseconds. */
  hurry(timeout: number): void {
    const abort = () => this.open && !this.closed && abortRuns(this.open.engine);
    setTimeout(abort, Math.min(timeout, MAX_DELAY)).unref();
  }

  private async connect(): Promise<Site> {
    const { waking, reporter, fault } = this;
    const { slumber, host } = waking;
    let site: Site;
    try {
      // Loading blocks the event loop, so visitors are let in between the parts.
      await setImmediate();
      const { assemble } = await import('./assemble.js');
      await setImmediate();
      site = await assemble({ ...waking, reporter, fault, slept: slumber?.note?.watched ?? null });
    } catch (error) {
      this.opening = null;
      fault.set(error);
      throw new Error(`${fault.location ?? 'visitcron'}: ${fault.problem?.message}`, {
        cause: error,
      });
    }
    slumber?.end(false);
    site.engine.lastTrigger = slumber?.read()?.lastTrigger;
    // A site with queue folders has to look into them at every trigger, so it never sleeps.
    if (slumber && !host.options.guest && !site.parts.folders)
      this.bedtime = new Bedtime(site, slumber);
    this.startRunLog();
    this.forgetHost = closeOnHostExit(waking.close);
    this.open = site;
    return site;
  }

  private startRunLog(): void {
    const { options, events } = this.waking.host;
    if (options.runLog === undefined) return;
    const { RunLog } = require('./run-log.js') as typeof import('./run-log.js');
    const { path, maxBytes = RUN_LOG_BYTES } =
      typeof options.runLog === 'string' ? { path: options.runLog } : options.runLog;
    const log = new RunLog(resolve(options.root, path), maxBytes, (problem) =>
      this.reporter.problem(problem),
    );
    events.on('run', (run) => log.add(run));
    this.runLog = log;
  }
}
