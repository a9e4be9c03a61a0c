import { randomBytes } from 'node:crypto';
import { checkIsolated } from '../definitions/action.js';
import { parseEdit, parseJob } from '../definitions/job-input.js';
import type { Engine } from '../engine/engine.js';
import type { Change } from '../engine/jobs/cache.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { factsOf, openRun } from '../engine/jobs/progress.js';
import { declare, install, removal, revise } from '../engine/jobs/setup.js';
import type { EditInput, ScheduleInput } from '../model/inputs.js';
import type { Job } from '../model/job.js';
import { messageOf } from '../model/problem.js';
import { refusal } from '../model/refusal.js';
import { CANCELLED, runRecord } from '../model/run.js';
import { type Run, viewRun } from '../model/run-view.js';
import { didYouMean } from '../model/spelling.js';
import type { JobRecord } from '../store/contract.js';
import type { JobProgress, JobSetup, OpenRun } from '../store/job-state.js';
import type { JobList } from './job-list.js';
import type { JobChange } from './types.js';

type Order = (record: JobRecord, entry: JobEntry) => Change;

/** What owners do to jobs. Each change is on disk when its promise resolves. */
export class JobControl {
  constructor(
    private readonly engine: Engine,
    private readonly list: JobList,
    /** Whether a job that the caller makes is also started here. */
    private readonly startsWork: () => boolean,
  ) {}

  async toggle(id: string, on: boolean): Promise<void> {
    await this.order(id, on ? 'enabled' : 'disabled', (record) => {
      const { declared } = record.setup;
      if (!on && !declared.canBeDisabled) {
        throw locked(id, 'cannot be disabled: its definition sets canBeDisabled to false');
      }
      if (on && declared.switchedOff) {
        throw locked(id, 'cannot be enabled: the site has none of its options on');
      }
      return this.revised(record, { toggle: on });
    });
  }

  async edit(id: string, input: EditInput): Promise<void> {
    await this.order(id, 'edited', (record, entry) => {
      const { declared, override, made } = record.setup;
      if (!declared.canBeEdited) {
        throw locked(id, 'cannot be edited: its definition sets canBeEdited to false');
      }
      const present = this.engine.options.follow(
        entry.action ?? { type: 'missing', reason: 'Only the site knows it' },
      );
      const changes = naming(id, () => parseEdit(input, this.engine.options.root, present));
      if (changes.action && !made?.action) {
        throw refusal('locked', `What job "${id}" does can be changed only where it is defined`);
      }
      const settings = { ...override?.settings, ...changes.settings };
      const action = changes.action ?? override?.action;
      if (settings.isolate) naming(id, () => checkIsolated(action ?? present));
      return this.revised(record, { override: { settings, ...(action && { action }) } });
    });
  }

  async reset(id: string): Promise<void> {
    await this.order(id, 'reset', (record) =>
      this.revised(record, { override: null, toggle: null }),
    );
  }

  async remove(id: string): Promise<void> {
    await this.order(id, 'removed', (record) => {
      if (record.setup.made) return removal(record);
      throw locked(id, 'was not made at run time. Disable it, or remove its definition');
    });
  }

  /** Makes a job, or replaces the definition of one that was made in this way. */
  async schedule(input: ScheduleInput): Promise<{ id: string }> {
    const { engine } = this;
    const { job, persist } = parseScheduled(input, engine);
    const { id, action } = job;
    await engine.refresh();
    const { zone, problems } = engine.options.definitions;
    if (zone === null) throw new Error(problems[0]?.message);
    const made = persist ? { action, owner: null } : { action: null, owner: engine.me };
    const parts = { declared: declare(job, zone, false), catalogs: [], made, removed: false };
    const transition = ({ record, local }: JobEntry): Change => {
      if (
        local?.declared ||
        record?.setup.catalogs.includes(engine.poller.settings.catalog ?? '')
      ) {
        throw refusal('conflict', `There is already a job "${id}", which the site declares`);
      }
      if (record?.setup.made && !record.setup.removed) return this.revised(record, parts);
      const state = naming(id, () => install(job, parts, engine.now()));
      // A removed job of this id may still be running.
      const { owner, run } = record?.progress ?? {};
      return owner ? { ...state, progress: { ...state.progress, owner, run } } : state;
    };
    const local = persist ? null : { job, declared: null, json: '' };
    const define = () => engine.jobs.get(id)?.record && engine.jobs.define(id, local);
    await engine.jobs.update([id], transition, true, define);
    engine.reporter.emit('job', { id, change: 'scheduled' });
    if (this.startsWork()) engine.startDueSoon();
    return { id };
  }

  /** Asks for an attempt now: a run of its own, or the retry that the job is waiting for. */
  async runNow(jobId: string, wait: boolean): Promise<Run | { id: string }> {
    const { engine } = this;
    const { caller } = engine.executor;
    const change = await this.order(jobId, null, ({ progress }, entry) => {
      this.checkCanRunNow(entry);
      const now = engine.now();
      const id = `${jobId}@manual-${randomBytes(4).toString('hex')}`;
      const run = progress.run ?? openRun(id, now, now, false, 'manual');
      return { progress: { ...progress, restUntil: undefined, run: { ...run, asked: true } } };
    });
    const { id, attempt } = (change.progress as JobProgress).run as OpenRun;
    engine.slots.ask(jobId);
    engine.dispatch();
    if (!wait) return { id };
    const forgetWait = caller && engine.cycles.add(caller, id);
    const ended = engine.dispatcher.permits.lend(caller, this.attemptAfter(jobId, id, attempt));
    return viewRun(await ended.finally(forgetWait));
  }

  /** Stops the job's present run, and drops any retry. Later slots are not touched. */
  async cancelRun(id: string): Promise<void> {
    const change = await this.order(id, null, ({ progress }) => {
      const { run, restUntil: _, ...rest } = progress;
      if (run === undefined) throw refusal('conflict', `Job "${id}" is not running`);
      if (run.startedAt) return { progress: { ...progress, run: { ...run, cancelling: true } } };
      return { progress: rest, runs: [runRecord(factsOf(id, run), CANCELLED, this.engine.now())] };
    });
    for (const run of change.runs ?? []) this.engine.reporter.run(run);
  }

  private checkCanRunNow(entry: JobEntry): void {
    const { poller, slots, options } = this.engine;
    const { id, action, record } = entry;
    if (poller.settings.paused) throw refusal('conflict', 'Everything is paused. Resume first');
    if (record?.progress.owner) throw refusal('conflict', `Job "${id}" is running already`);
    if (!options.executes() || slots.canRun(entry)) return;
    if (action?.type === 'missing') throw refusal('conflict', action.reason);
    const lacks = action && !entry.matches ? 'newest definition' : 'code';
    const advice = options.guest ? ". Export the site's cron from visitcron.config.js" : '';
    throw refusal('conflict', `This process does not have the ${lacks} of job "${id}"${advice}`);
  }

  /** Waits for the run's next attempt, in whichever process. */
  private attemptAfter(jobId: string, id: string, attempts: number) {
    const { engine } = this;
    return engine.waits.until({
      id,
      accepts: (run) => run.jobId === jobId && run.attempt > attempts,
      async find() {
        const read = async () => {
          await engine.refresh();
          const record = engine.jobs.get(jobId)?.record;
          return { record, runs: await engine.store.runs({ id, jobId, limit: 1 }) };
        };
        // The request is stored, so a fault of the store only makes the wait longer.
        const found = await read().catch(() => null);
        if (found === null) return undefined;
        const { record } = found;
        const [run] = found.runs;
        if (run && (run.attempt > attempts || run.status === 'cancelled')) return run;
        if (!record) throw refusal('unknown', `Job "${jobId}" was removed before it ran`);
        if (record.progress.run?.id !== id) {
          throw new Error(`The store has lost the request to run job "${jobId}". Ask again`);
        }
        // Another process may have taken the run and died.
        engine.slots.ask(jobId);
        engine.dispatch();
        return undefined;
      },
    });
  }

  private revised(record: JobRecord, parts: Partial<JobSetup>): Change {
    return naming(record.id, () => revise(record, parts, this.engine.now()));
  }

  private async order(id: string, event: JobChange | null, order: Order): Promise<Change> {
    const { engine, list } = this;
    await engine.refresh();
    const transition = (entry: JobEntry) => {
      if (entry.record && list.shows(entry)) return order(entry.record, entry);
      const ids = list.all().map((known) => known.id);
      throw refusal('unknown', `There is no job "${id}".${didYouMean(String(id), ids)}`);
    };
    let written: Change = {};
    await engine.jobs.update([id], transition, true, (change) => {
      written = change;
    });
    if (event) engine.reporter.emit('job', { id, change: event });
    engine.dispatch();
    return written;
  }
}

function parseScheduled(input: ScheduleInput, engine: Engine): { job: Job; persist: boolean } {
  if (typeof input !== 'object' || input === null) throw new TypeError('schedule takes a job');
  const { persist = true, id = `event-${randomBytes(5).toString('hex')}`, ...rest } = input;
  const schedule = input.schedule ?? { at: new Date(engine.now()) };
  const job = parseJob({ ...rest, id, schedule }, engine.options.root);
  if (typeof persist !== 'boolean')
    throw new TypeError(`Job "${id}": persist must be true or false`);
  if (persist && job.action.type === 'function') {
    throw new TypeError(
      `Job "${id}": a run function cannot be stored. Name a handler, or set persist: false`,
    );
  }
  return { job, persist };
}

const locked = (id: string, why: string) => refusal('locked', `Job "${id}" ${why}`);

/** Puts the job's id in front of an error that does not have it. */
function naming<T>(id: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (messageOf(error).includes(`"${id}"`)) throw error;
    throw new Error(`Job "${id}": ${messageOf(error)}`);
  }
}
