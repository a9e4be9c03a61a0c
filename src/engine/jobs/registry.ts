import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { Job } from '../../model/job.js';
import type { Problem } from '../../model/problem.js';
import { isSwitchedOff } from '../../model/wcf-options.js';
import type { Settings } from '../../store/contract.js';
import type { EngineContext } from '../context.js';
import type { Change, JobCache } from './cache.js';
import type { JobEntry, LocalDefinition } from './entry.js';
import { withoutArgs } from './plans.js';
import { hasMovedOn, inheritedFrom, missedPredecessorOf, predecessorOf } from './renames.js';
import { declare, install, joinChoices, removal, reviseJob } from './setup.js';

/** So many different sets of definitions may run side by side and agree on a job. */
const CATALOGS = 4;
/** Visitors are served after this many jobs have been handled. */
const SLICE = 250;

/** One process's set of definitions. */
export interface Catalog {
  jobs: readonly Job[];
  deleted: readonly string[];
  siteZone: string;
  seed: string;
  /** This process has held these definitions for a while, so any others in the store are newer. */
  loadedBefore: boolean;
  /** The WCF options that are on. Null if this process cannot know, and takes the store's word. */
  options: readonly string[] | null;
}

export interface DefinitionLoader {
  /** Null if nothing has changed since the last call. */
  load(settings: Settings): Promise<Catalog | null>;
  /** Those of the last load. */
  readonly problems: readonly Problem[];
  /** The site's zone, or null if it has no usable one. */
  readonly zone: string | null;
  /** The files and folders that the site names, from its project's folder. Null for the default. */
  readonly named: string[] | null;
}

/** Keeps the store's definitions in step with this process's. The one loaded last wins. */
export class Registry {
  /** A hash that names this process's set of definitions. */
  catalog = '';
  /** Jobs whose stored definition is another process's, or missing. */
  private readonly disputed = new Set<string>();
  /** Jobs whose definition was loaded, and has not been stored yet. */
  private readonly fresh = new Set<string>();
  /** What the last load has yet to write to the store. */
  private pending: {
    ids: string[];
    renamed: string[];
    deleted: string[];
    settings: Settings;
  } | null = null;

  constructor(
    private readonly context: EngineContext,
    private readonly jobs: JobCache,
    private readonly loader: DefinitionLoader,
    /** A tool beside the site, whose definitions and zone are not the site's own. */
    private readonly guest: boolean,
  ) {
    jobs.subscribe(({ id, local, record, matches }) => {
      if (local?.declared && !(record && matches)) this.disputed.add(id);
      else if (this.disputed.size > 0) this.disputed.delete(id);
    });
  }

  /** The store has every definition that this process holds. */
  get isSettled(): boolean {
    return this.disputed.size === 0;
  }

  /** Takes in this process's definitions, if they have changed. */
  async load(): Promise<void> {
    const loaded = await this.loader.load(this.context.poller.settings);
    if (loaded === null) return;
    const { jobs } = this;
    const { siteZone: timezone, seed, options } = loaded;
    const hash = createHash('sha256');
    const locals = new Map<string, LocalDefinition>();
    for (const job of loaded.jobs) {
      const stored = jobs.get(job.id)?.record?.setup.declared.switchedOff ?? true;
      const off = options ? isSwitchedOff(job.options, options) : job.options.length > 0 && stored;
      const declared = declare(job, timezone, off);
      // Like its action, a job's arguments may hold secrets, or paths that differ between copies.
      declared.settings = withoutArgs(declared.settings);
      const json = JSON.stringify(declared);
      hash.update(`${job.id}\n${json}\n`);
      locals.set(job.id, { job, declared, json, position: locals.size });
      if (locals.size % SLICE === 0) await setImmediate();
    }
    for (const { id, local } of jobs.all()) {
      if (local?.declared && !locals.has(id)) jobs.define(id, null);
    }
    let count = 0;
    for (const [id, local] of locals) {
      if (!loaded.loadedBefore && jobs.get(id)?.local?.json !== local.json) this.fresh.add(id);
      jobs.define(id, local);
      if (++count % SLICE === 0) await setImmediate();
    }
    const formerIds = new Set(loaded.jobs.flatMap(({ formerly }) => formerly));
    this.catalog = hash.digest('hex').slice(0, 12);
    this.pending = {
      ids: [...locals.keys()],
      renamed: loaded.jobs.filter(({ formerly }) => formerly.length > 0).map(({ id }) => id),
      deleted: loaded.deleted.filter((id) => !locals.has(id) && !formerIds.has(id)),
      settings: this.guest ? { seed } : { seed, timezone, catalog: this.catalog },
    };
  }

  /** Writes what was loaded, and takes back the jobs whose newer definition has no living holder. */
  async register(): Promise<void> {
    const { store, poller, members } = this.context;
    const { pending, disputed } = this;
    if (pending === null && disputed.size === 0) return;
    if (pending) {
      await store.renew(this.catalog);
      await poller.configure(pending.settings);
    }
    const contested = [...disputed].some((id) => !this.fresh.has(id));
    const poll = poller.answered;
    const held = new Set((contested ? await members.livingOthers() : []).map((m) => m.catalog));
    // Who holds what is known only for the records that were there when the members were read.
    const isHeld = (catalog: string) => !contested || poller.answered > poll || held.has(catalog);
    const ids = [...new Set([...(pending?.ids ?? []), ...disputed])];
    const mayDefine = ({ id, record }: JobEntry) =>
      this.fresh.has(id) || !record?.setup.catalogs.some(isHeld);
    for (const id of [...disputed]) await this.markPredecessor(id, mayDefine);
    await this.jobs.updateAll(ids, (entry) => this.registered(entry, mayDefine));
    for (const id of pending?.renamed ?? []) await this.adoptMissed(id);
    await this.jobs.updateAll(pending?.deleted ?? [], ({ record }) =>
      record && !record.setup.made ? removal(record) : null,
    );
    for (const id of this.fresh) if (!disputed.has(id)) this.fresh.delete(id);
    this.pending = null;
  }

  /** Stops the job that this one is a rename of. */
  private async markPredecessor(
    id: string,
    mayDefine: (entry: JobEntry) => boolean,
  ): Promise<void> {
    const entry = this.jobs.get(id);
    const former = entry && mayDefine(entry) ? predecessorOf(entry, this.jobs) : null;
    if (former) await this.markRenamed(former.id, id);
  }

  /** The job keeps its own cursor, since it has run under its new id. */
  private async adoptMissed(id: string): Promise<void> {
    const entry = this.jobs.get(id);
    const former = entry && missedPredecessorOf(entry, this.jobs);
    if (!former) return;
    await this.jobs.updateAll(
      [id],
      ({ record }) =>
        record &&
        reviseJob(id, record, joinChoices(former.setup, record.setup), this.context.now()),
    );
    await this.markRenamed(former.id, id);
  }

  private async markRenamed(formerId: string, id: string): Promise<void> {
    const mark = { renamedTo: id, catalogs: [this.catalog] };
    await this.jobs.updateAll([formerId], ({ record }) =>
      record && !record.setup.renamedTo ? { setup: { ...record.setup, ...mark } } : null,
    );
  }

  private registered(entry: JobEntry, mayDefine: (entry: JobEntry) => boolean): Change | null {
    const { id, record, local } = entry;
    if (!local?.declared) return null;
    if (record && entry.matches) {
      const { catalogs } = record.setup;
      if (catalogs.includes(this.catalog)) return null;
      const stamped = [this.catalog, ...catalogs].slice(0, CATALOGS);
      return { setup: { ...record.setup, catalogs: stamped, removed: false } };
    }
    if (!mayDefine(entry)) return null;
    const former = predecessorOf(entry, this.jobs);
    if (former && (former.setup.renamedTo !== id || former.progress.owner)) return null;
    const parts = { declared: local.declared, catalogs: [this.catalog], made: null };
    const isGone =
      record && ((record.setup.removed && !record.progress.owner) || hasMovedOn(record, this.jobs));
    const own = isGone ? null : record;
    const before = former ? inheritedFrom(former) : own;
    if (before === null) return install(local.job, parts, this.context.now());
    return reviseJob(
      id,
      before,
      { ...parts, removed: false, renamedTo: undefined },
      this.context.now(),
    );
  }
}
