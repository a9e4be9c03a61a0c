import { createHmac, randomBytes } from 'node:crypto';
import { parseEdit, parseJob } from '../definitions/job-input.js';
import { Control } from '../engine/control.js';
import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { Listing } from '../engine/listing.js';
import { type Run, viewRun } from '../engine/run-view.js';
import type { EditInput, ScheduleInput } from '../model/inputs.js';
import { formatProblem, type Problem } from '../model/problem.js';
import type { Trigger } from '../model/run.js';
import type { Folders } from '../queue/folders.js';
import type { Queue } from '../queue/queue.js';
import type { QueuedTask } from '../queue/views.js';
import type * as api from './api.js';
import type { SiteDefinitions } from './definitions.js';
import type { Host } from './host.js';
import { checkQuery } from './query.js';

export interface SiteParts {
  host: Host;
  engine: Engine;
  definitions: SiteDefinitions;
  queue: Queue;
  folders: Folders | null;
  /** What was found when the store was opened. */
  notes: Problem[];
  /** Whether a change by the caller also starts work here. */
  isActive(): boolean;
}

/** A cron that has reached its store: it turns callers' input and the engine's state into each other. */
export class Site {
  readonly control: Control;
  readonly engine: Engine;
  readonly queue: Queue;
  private readonly listing: Listing;
  private counted: { at: number; tasks: api.Status['tasks'] } | null = null;

  constructor(readonly parts: SiteParts) {
    ({ engine: this.engine, queue: this.queue } = parts);
    this.listing = new Listing(this.engine);
    this.control = new Control(this.engine, this.listing);
  }

  /** Resolves when nothing is due or running here. */
  async trigger(by: Trigger, budget?: number): Promise<void> {
    const { engine, folders } = this.parts;
    await engine.trigger(by, budget);
    void folders?.scan();
    do {
      await folders?.collecting;
      await engine.dispatcher.idle();
    } while (folders?.collecting);
  }

  async ready(): Promise<void> {
    await this.engine.look();
    const { problem } = this.engine.setup.fault;
    const all = [...this.parts.definitions.problems, ...(problem ? [problem] : [])];
    const problems = all.filter(({ level }) => level === 'error');
    if (problems.length === 0) return;
    const messages = problems.map(formatProblem);
    const errors = messages.map((message) => new Error(message));
    throw Object.assign(new AggregateError(errors, messages.join('\n')), { problems });
  }

  async jobs(query: api.JobQuery): Promise<api.JobInfo[]> {
    const { search, offset, limit } = checkQuery(query, ['search'], Infinity);
    await this.engine.look();
    const all = search ? this.listing.search(search, offset + limit) : this.listing.all();
    return this.view(all.slice(offset, offset + limit));
  }

  async job(id: string): Promise<api.JobInfo | null> {
    await this.engine.look();
    const entry = this.engine.mirror.entries.get(id);
    return (entry && this.view([entry])[0]) ?? null;
  }

  async upcoming(id: string, { count = 5, apart = 0 }: api.UpcomingQuery): Promise<Date[]> {
    if (!(count >= 0 && count <= 10_000)) throw new TypeError('"count" must be from 0 to 10,000');
    if (!Number.isFinite(apart)) throw new TypeError('"apart" must be a number of milliseconds');
    await this.engine.look();
    const entry = this.engine.mirror.entries.get(id);
    const slots: Date[] = [];
    if (!entry || !this.listing.shows(entry)) return slots;
    for (let after = this.engine.now(); slots.length < count; ) {
      const at = entry.schedule.next(after);
      if (at === undefined) break;
      slots.push(new Date(at));
      after = at + Math.max(0, apart - 1);
    }
    return slots;
  }

  /** Of two processes that make the first key at once, the later wins, and both then use that. */
  async sign(text: string): Promise<string> {
    const { mirror } = this.engine;
    await this.engine.look();
    if (mirror.settings.signingKey === undefined) {
      await mirror.store.configure({ signingKey: randomBytes(32).toString('base64url') }, true);
      await this.engine.look();
    }
    const key = mirror.settings.signingKey as string;
    return createHmac('sha256', key).update(text).digest('base64url');
  }

  async runs(query: api.RunsQuery): Promise<Run[]> {
    const checked = checkQuery(query, ['jobId', 'id', 'status'], 1000);
    await this.engine.look();
    return (await this.listing.runs(checked)).map(viewRun);
  }

  async tasks(query: api.TasksQuery): Promise<QueuedTask[]> {
    return this.queue.list(checkQuery(query, ['state'], 1000));
  }

  edit(id: string, input: EditInput): Promise<void> {
    const unknown = { type: 'missing', reason: 'Only the site knows it' } as const;
    const { root } = this.parts.host.options;
    return this.control.edit(id, ({ action }) => parseEdit(input, root, action ?? unknown));
  }

  async runNow(jobId: string, wait: boolean): Promise<Run | { id: string }> {
    const { engine } = this;
    const callers = wait ? engine.runner.callers() : [];
    const { id, attempt } = await this.control.runNow(jobId);
    const repay = engine.dispatcher.lend(callers);
    engine.resume();
    if (!wait) return { id };
    const ended = engine.waits.until(`job:${id}:${attempt}`, async () => {
      await engine.look();
      const [run] = await engine.mirror.store.runs({ id, jobId, limit: 1 });
      if (run && (run.attempt >= attempt || run.status === 'cancelled')) return run;
      const entry = engine.mirror.entries.get(jobId);
      if (!entry?.record) throw new Error(`Job "${jobId}" was removed before it ran`);
      // Another process may have taken the run and died.
      if (entry.record.progress.run?.asked) engine.dispatcher.jobs.asked.add(entry);
      engine.resume();
      return undefined;
    });
    return viewRun(await ended.finally(repay));
  }

  async schedule(input: ScheduleInput): Promise<{ id: string }> {
    const { engine, host, definitions } = this.parts;
    if (typeof input !== 'object' || input === null) throw new TypeError('schedule takes a job');
    const { persist = true, id = `event-${randomBytes(5).toString('hex')}`, ...rest } = input;
    const schedule = input.schedule ?? { at: new Date(engine.now()) };
    const job = parseJob({ ...rest, id, schedule }, host.options.root);
    if (typeof persist !== 'boolean')
      throw new TypeError(`Job "${id}": persist must be true or false`);
    if (persist && job.action.type === 'function') {
      throw new TypeError(
        `Job "${id}": a run function cannot be stored. Name a handler, or set persist: false`,
      );
    }
    await engine.look();
    if (definitions.zone === null) await this.ready();
    await this.control.schedule(job, persist, definitions.zone as string);
    if (this.parts.isActive()) {
      // The caller's response may be on its way before the engine has looked.
      host.gate.busy = true;
      void host.gate.trigger('api').then(() => engine.resume());
    }
    return { id: job.id };
  }

  async status(countsMaxAge: number): Promise<api.Status> {
    const { engine, host, definitions, folders } = this.parts;
    await engine.look();
    const { settings, store } = engine.mirror;
    const at = performance.now();
    if (!this.counted || at - this.counted.at >= countsMaxAge) {
      const { tasks } = await store.inspect();
      this.counted = { at, tasks: { ...tasks, spilled: (await folders?.count()) ?? 0 } };
    }
    const triggers = [settings.lastTrigger ?? [], engine.lastTrigger ?? []].flat();
    const last = triggers.sort((a, b) => a.at - b.at).at(-1);
    return {
      store: store.location,
      timezone: definitions.zone ?? 'UTC',
      now: new Date(engine.now()),
      paused: settings.paused ?? false,
      lastTrigger: last ? { at: new Date(last.at), by: last.by } : null,
      jobs: this.listing.all().length,
      tasks: { ...this.counted.tasks },
      handlers: Object.keys(host.options.handlers ?? {}),
    };
  }

  /** All but a fault of the store itself. */
  async problems(): Promise<Problem[]> {
    const { diagnose } = require('../engine/health.js') as typeof import('../engine/health.js');
    const { engine, definitions, folders, notes } = this.parts;
    await engine.look();
    const inspection = await engine.mirror.store.inspect();
    return [
      ...inspection.problems,
      ...notes,
      ...definitions.problems,
      ...(await diagnose(engine, this.listing.all(), inspection)),
      ...(folders?.problems() ?? []),
    ];
  }

  private view(entries: JobEntry[]): api.JobInfo[] {
    const { viewJob } = require('./job-view.js') as typeof import('./job-view.js');
    const now = this.engine.now();
    return entries.filter((entry) => this.listing.shows(entry)).map((entry) => viewJob(entry, now));
  }
}
