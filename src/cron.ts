import { AsyncResource } from 'node:async_hooks';
import { EventEmitter } from 'node:events';
import type { Run } from './engine/run-view.js';
import { Gate } from './gate.js';
import type { EditInput, ScheduleInput, TaskInput } from './model/inputs.js';
import { logLine } from './model/log.js';
import { messageOf } from './model/problem.js';
import type { Trigger } from './model/run.js';
import type { Handlers, Options } from './options.js';
import type { QueuedTask } from './queue/views.js';
import type { Duration } from './schedule/types.js';
import type * as api from './site/api.js';
import type { Life } from './site/life.js';
import type { Site } from './site/site.js';

/** Made before any request, so that work begun in it has none of a visitor's async context. */
const beforeVisitors = new AsyncResource('visitcron');

const cannotStart = (error: unknown) => `Nothing can start for now: ${messageOf(error)}`;

/**
 * A site's jobs and tasks. This file is loaded before the site can answer, so it only forwards:
 * all else is loaded when first needed.
 */
export class Cron<
  Context = unknown,
  Named extends Handlers<Context> = Handlers<Context>,
> extends EventEmitter<api.Events> {
  /** For adapters. */
  readonly gate: Gate;
  /** What it was made with, for tools. Reading them opens no store. */
  readonly options: Readonly<Options & { root: string }>;
  private loaded: Life | undefined;
  private lastFailure = '';

  /** @internal */
  constructor(options: Options & { root: string }) {
    super();
    this.options = options;
    this.gate = new Gate(options.now, (by, budget) => this.trigger(by, budget));
    if (options.timer && !options.guest) setTimeout(() => this.startTimer()).unref();
  }

  /** Loads and registers the definitions. Rejects with every error found. Calling it is optional. */
  async ready(): Promise<void> {
    return (await this.site()).ready();
  }

  /** A trigger. Resolves when nothing is due or running in this process. */
  async runDue(): Promise<void> {
    return this.life.runDue();
  }

  /** Runs whatever comes due, and keeps the process alive, until `close()`. */
  async work(): Promise<void> {
    return this.life.work();
  }

  async jobs(query: api.JobQuery = {}): Promise<api.JobInfo[]> {
    return (await this.site()).jobs(query);
  }

  /** Null if there is no such job. */
  async job(id: string): Promise<api.JobInfo | null> {
    return (await this.site()).job(id);
  }

  /** The job's coming slots, disabled or not. With `apart`, those closer together are left out. */
  async upcoming(id: string, query: api.UpcomingQuery = {}): Promise<Date[]> {
    return (await this.site()).upcoming(id, query);
  }

  /** Runs in progress, then history, newest first. */
  async runs(query: api.RunsQuery = {}): Promise<Run[]> {
    return (await this.site()).runs(query);
  }

  async enable(id: string): Promise<void> {
    return (await this.site()).control.toggle(id, true);
  }

  async disable(id: string): Promise<void> {
    return (await this.site()).control.toggle(id, false);
  }

  /** Overrides the given settings until `reset`. */
  async edit(id: string, changes: EditInput): Promise<void> {
    return (await this.site()).edit(id, changes);
  }

  /** Drops the job's edits and its toggle. */
  async reset(id: string): Promise<void> {
    return (await this.site()).control.reset(id);
  }

  /** Runs the job once, even if it is disabled, and resolves with that attempt. No slot is used up. */
  runNow(id: string): Promise<Run>;
  /** Resolves as soon as the request is on disk. */
  runNow(id: string, how: { wait: false }): Promise<{ id: string }>;
  async runNow(id: string, how?: { wait: boolean }): Promise<{ id: string }> {
    return (await this.site()).runNow(id, how?.wait ?? true);
  }

  /** Aborts the job's present run, and drops any retry of it. */
  async cancelRun(id: string): Promise<void> {
    return (await this.site()).control.cancelRun(id);
  }

  /** Makes a job that is kept in the store. It is also a trigger. */
  async schedule(job: ScheduleInput<Context>): Promise<{ id: string }> {
    return (await this.site()).schedule(job as ScheduleInput);
  }

  /** Removes a job that `schedule` made. A run in progress finishes. */
  async remove(id: string): Promise<void> {
    return (await this.site()).control.remove(id);
  }

  /** Resolves with the task's last run. */
  enqueue(task: api.TaskFor<Named> & { wait: true }): Promise<Run>;
  /** Resolves once the task is on disk. */
  enqueue(task: api.TaskFor<Named>): Promise<{ id: string }>;
  async enqueue(task: TaskInput): Promise<{ id: string }> {
    return this.life.enqueue(task);
  }

  /** In the order added, with spilled tasks last. */
  async tasks(query: api.TasksQuery = {}): Promise<QueuedTask[]> {
    return (await this.site()).tasks(query);
  }

  /** Queues a failed task again, or makes a delayed one due now. */
  async retryTask(id: string): Promise<void> {
    return (await this.site()).queue.retry(id);
  }

  /** Removes a task, and aborts it if it is running. */
  async cancelTask(id: string): Promise<void> {
    return (await this.site()).queue.cancel(id);
  }

  /** No process starts a job or task until `resume`. Runs in progress finish. */
  async pause(): Promise<void> {
    return (await this.site()).control.pause(true);
  }

  async resume(): Promise<void> {
    return (await this.site()).control.pause(false);
  }

  /** Counting a long queue takes time, so `countsMaxAge` accepts counts that many milliseconds old. */
  async status(how: { countsMaxAge?: number } = {}): Promise<api.Status> {
    return (await this.site()).status(how.countsMaxAge ?? 0);
  }

  /** `ok` is false if any problem's level is `error`. It never rejects. */
  async health(): Promise<api.Health> {
    try {
      return await this.life.health();
    } catch (error) {
      const message = cannotStart(error);
      return { ok: false, problems: [{ level: 'error', kind: 'store', message }] };
    }
  }

  /** An HMAC under a random key that the store keeps, so it is the same in all of a site's processes. */
  async sign(text: string): Promise<string> {
    return (await this.site()).sign(text);
  }

  /** Stops claiming, waits for runs and releases everything. Runs that outlast `timeout` are aborted. */
  async close(how: { timeout?: Duration } = {}): Promise<void> {
    return this.life.close(how.timeout);
  }

  /** Never rejects, though a deploy may have taken away the files that are still to be loaded. */
  private async trigger(by: Trigger, budget: number | undefined): Promise<void> {
    try {
      await this.life.trigger(by, budget);
    } catch (error) {
      // The gate's regular look tries again.
      this.gate.setDueAt(Infinity);
      this.report(error);
    }
  }

  private startTimer(): void {
    try {
      this.life.startTimer();
    } catch (error) {
      this.report(error);
      setTimeout(() => this.startTimer(), this.gate.lookEveryMs).unref();
    }
  }

  private report(error: unknown): void {
    const message = cannotStart(error);
    if (message !== this.lastFailure) logLine(this.options.logger ?? console, 'error', message);
    this.lastFailure = message;
  }

  private site(): Promise<Site> {
    return this.life.site();
  }

  private get life(): Life {
    if (this.loaded) return this.loaded;
    const { Life } = require('./site/life.js') as typeof import('./site/life.js');
    const detached = <T>(work: () => T) => beforeVisitors.runInAsyncScope(work);
    this.loaded = new Life({ options: this.options, gate: this.gate, events: this, detached });
    return this.loaded;
  }
}
