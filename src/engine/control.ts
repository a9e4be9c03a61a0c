import { randomBytes } from 'node:crypto';
import type { Job, JobChanges } from '../model/job.js';
import { messageOf } from '../model/problem.js';
import { refusal } from '../model/refusal.js';
import type { RunRecord } from '../model/run.js';
import { didYouMean } from '../model/spelling.js';
import type { JobRecord } from '../store/contract.js';
import type { JobSetup } from '../store/job-state.js';
import type { Engine } from './engine.js';
import type { JobEntry } from './jobs/entry.js';
import { removal } from './jobs/registry.js';
import { declare, install, revise } from './jobs/setups.js';
import { openRun, recordOf } from './jobs/slots.js';
import type { Listing } from './listing.js';
import type { Change } from './mirror.js';
import { CANCELLED } from './run-view.js';

type Order = (record: JobRecord, entry: JobEntry) => Change | null;

/** What owners do to jobs. Each change is on disk when its promise resolves. */
export class Control {
  constructor(
    private readonly engine: Engine,
    private readonly listing: Listing,
  ) {}

  async toggle(id: string, on: boolean): Promise<void> {
    await this.order(id, on ? 'enabled' : 'disabled', (record) => {
      const { declared } = record.setup;
      if (!on && !declared.canBeDisabled) {
        throw refusal(
          'locked',
          `Job "${id}" cannot be disabled: its definition sets canBeDisabled to false`,
        );
      }
      if (on && declared.switchedOff) {
        throw refusal(
          'locked',
          `Job "${id}" cannot be enabled: the site has none of its options on`,
        );
      }
      return this.revised(record, { toggle: on });
    });
  }

  async edit(id: string, read: (entry: JobEntry) => JobChanges): Promise<void> {
    await this.order(id, 'edited', (record, entry) => {
      const { declared, override, made } = record.setup;
      if (!declared.canBeEdited) {
        throw refusal(
          'locked',
          `Job "${id}" cannot be edited: its definition sets canBeEdited to false`,
        );
      }
      const changes = naming(id, () => read(entry));
      if (changes.action && !made?.action) {
        throw refusal('locked', `What job "${id}" does can be changed only where it is defined`);
      }
      const settings = { ...override?.settings, ...changes.settings };
      const action = changes.action ?? override?.action;
      if (
        settings.isolate &&
        ['function', 'handler'].includes((action ?? entry.action)?.type ?? '')
      ) {
        throw new Error(
          `Job "${id}": isolate needs a module, since a function cannot leave its process`,
        );
      }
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
      throw refusal(
        'locked',
        `Job "${id}" was not made at run time. Disable it, or remove its definition`,
      );
    });
  }

  /** Makes a job, or replaces the definition of one that was made in this way. */
  async schedule(job: Job, persist: boolean, siteZone: string): Promise<void> {
    const { mirror, me, now, reporter } = this.engine;
    const { id, action } = job;
    const made = persist ? { action, owner: null } : { action: null, owner: me };
    const parts = { declared: declare(job, siteZone, false), catalogs: [], made, removed: false };
    await this.engine.look();
    const transition = (entry: JobEntry): Change => {
      const { record } = entry;
      const isDeclared = record?.setup.catalogs.includes(mirror.settings.catalog ?? '');
      if (entry.local?.declared || isDeclared) {
        throw refusal('conflict', `There is already a job "${id}", which the site declares`);
      }
      if (record?.setup.made && !record.setup.removed) return this.revised(record, parts);
      const state = naming(id, () => install(job, parts, now()));
      // A removed job of this id may still be running.
      const { owner, run } = record?.progress ?? {};
      return owner ? { ...state, progress: { ...state.progress, owner, run } } : state;
    };
    await mirror.change(id, transition, true);
    const entry = mirror.entries.get(id);
    if (entry?.record) {
      entry.local = persist ? null : { job, declared: null, json: '' };
      mirror.listVersion++;
      this.engine.dispatcher.jobs.review(entry);
    }
    reporter.emit('job', { id, change: 'scheduled' });
  }

  /** Asks for an attempt now: a run of its own, or the retry that the job is waiting for. */
  async runNow(id: string): Promise<{ id: string; attempt: number }> {
    const { dispatcher, mirror, now, setup } = this.engine;
    const change = await this.order(id, null, ({ progress }, entry) => {
      const { action } = entry;
      if (mirror.settings.paused) throw refusal('conflict', 'Everything is paused. Resume first');
      if (progress.owner) throw refusal('conflict', `Job "${id}" is running already`);
      if (setup.executes && action?.type === 'missing') throw refusal('conflict', action.reason);
      if (setup.executes && !dispatcher.jobs.canRun(entry)) {
        const lacks = action && !entry.matches ? 'newest definition' : 'code';
        const advice = setup.guest ? ". Export the site's cron from visitcron.config.js" : '';
        throw refusal(
          'conflict',
          `This process does not have the ${lacks} of job "${id}"${advice}`,
        );
      }
      const runId = `${id}@manual-${randomBytes(4).toString('hex')}`;
      const run = progress.run ?? openRun(runId, now(), now(), false, 'manual');
      return { progress: { ...progress, restUntil: undefined, run: { ...run, asked: true } } };
    });
    dispatcher.jobs.asked.add(mirror.entry(id));
    const run = change?.progress?.run as { id: string; attempt: number };
    return { id: run.id, attempt: run.attempt + 1 };
  }

  /** Stops the job's present run, and drops any retry. Later slots are not touched. */
  async cancelRun(id: string): Promise<void> {
    const change = await this.order(id, null, ({ progress }) => {
      const { run, restUntil: _, ...rest } = progress;
      if (run === undefined) throw refusal('conflict', `Job "${id}" is not running`);
      if (run.startedAt) return { progress: { ...progress, run: { ...run, cancelling: true } } };
      return { progress: rest, runs: [recordOf(id, run, CANCELLED, this.engine.now())] };
    });
    for (const run of (change?.runs ?? []) as RunRecord[]) this.engine.reporter.run(run);
  }

  async pause(paused: boolean): Promise<void> {
    await this.engine.mirror.store.configure({ paused }, true);
    await this.engine.look();
    this.engine.reporter.emit('paused', paused);
  }

  private revised(record: JobRecord, parts: Partial<JobSetup>): Change {
    return naming(record.id, () => revise(record, parts, this.engine.now()));
  }

  private async order(id: string, event: string | null, order: Order): Promise<Change | null> {
    const { engine, listing } = this;
    await engine.look();
    const transition = (entry: JobEntry) => {
      if (entry.record && listing.shows(entry)) return order(entry.record, entry);
      engine.mirror.dropIfUnused(entry);
      const ids = listing.all().map((known) => known.id);
      throw refusal('unknown', `There is no job "${id}".${didYouMean(String(id), ids)}`);
    };
    const change = await engine.mirror.change(id, transition, true);
    if (event) engine.reporter.emit('job', { id, change: event });
    engine.resume();
    return change;
  }
}

/** Puts the job's id in front of an error that does not have it. */
function naming<T>(id: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (messageOf(error).includes(`"${id}"`)) throw error;
    throw new Error(`Job "${id}": ${messageOf(error)}`);
  }
}
