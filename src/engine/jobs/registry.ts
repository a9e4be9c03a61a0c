import { createHash } from 'node:crypto';
import type { Job } from '../../model/job.js';
import type { JobRecord } from '../../store/contract.js';
import type { Change } from '../mirror.js';
import type { Shared } from '../shared.js';
import type { JobEntry, Local } from './entry.js';
import { declare, install, revise } from './setups.js';

/** So many different sets of definitions may run side by side and agree on a job. */
const CATALOGS = 4;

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

/** Keeps the store's definitions in step with this process's. The one loaded last wins. */
export class Registry {
  /** Names this process's set of definitions. */
  catalog = '';
  /** Jobs whose stored definition is another process's, or missing. */
  private readonly disputed = new Set<string>();
  /** Jobs whose definition was loaded, and has not been stored yet. */
  private readonly fresh = new Set<string>();
  private unstamped: string[] = [];
  private deleted: readonly string[] = [];

  constructor(
    private readonly shared: Shared,
    private readonly changed: (entry: JobEntry) => void,
  ) {}

  get isSettled(): boolean {
    return this.disputed.size === 0;
  }

  async load({ jobs, deleted, siteZone, options, loadedBefore }: Catalog): Promise<void> {
    const { mirror } = this.shared;
    const hash = createHash('sha256');
    const locals = new Map<string, Local>();
    for (const job of jobs) {
      const stored = mirror.entries.get(job.id)?.record?.setup.declared.switchedOff ?? true;
      const off = options ? !job.options.some((name) => options.includes(name)) : stored;
      const declared = declare(job, siteZone, job.options.length > 0 && off);
      const json = JSON.stringify(declared);
      hash.update(`${job.id}\n${json}\n`);
      locals.set(job.id, { job, declared, json });
      if (locals.size % 250 === 0) await new Promise(setImmediate);
    }
    for (const entry of mirror.entries.values()) {
      if (entry.local?.declared && !locals.has(entry.id)) this.define(entry, null);
    }
    let count = 0;
    for (const [id, local] of locals) {
      const entry = mirror.entry(id);
      if (!loadedBefore && entry.local?.json !== local.json) this.fresh.add(id);
      this.define(entry, local);
      if (++count % 250 === 0) await new Promise(setImmediate);
    }
    this.catalog = hash.digest('hex').slice(0, 12);
    this.unstamped = [...locals.keys()];
    this.deleted = deleted.filter((id) => !locals.has(id));
  }

  note(entry: JobEntry): void {
    if (entry.local?.declared && !(entry.record && entry.matches)) this.disputed.add(entry.id);
    else if (this.disputed.size > 0) this.disputed.delete(entry.id);
  }

  async register(): Promise<void> {
    const { mirror, me } = this.shared;
    const ids = new Set([...this.unstamped, ...this.disputed]);
    if (ids.size === 0 && this.deleted.length === 0) return;
    const contested = [...this.disputed].some((id) => !this.fresh.has(id));
    const others = contested ? (await mirror.livingMembers()).filter(({ id }) => id !== me) : [];
    const held = new Set(others.map(({ catalog }) => catalog));
    const { polls } = mirror;
    await mirror.changeAll(ids, (entry) => {
      // Who holds what is known only for the records that were there when the members were read.
      const isHeld = (catalog: string) => !contested || mirror.polls > polls || held.has(catalog);
      return this.registered(entry, isHeld);
    });
    await mirror.changeAll(this.deleted, ({ record }) =>
      record && !record.setup.made ? removal(record) : null,
    );
    this.fresh.clear();
    this.unstamped = [];
    this.deleted = [];
  }

  private define(entry: JobEntry, local: Local | null): void {
    entry.local = local;
    this.shared.mirror.listVersion++;
    this.changed(entry);
  }

  private registered(entry: JobEntry, isHeld: (catalog: string) => boolean): Change | null {
    const { record, local } = entry;
    if (!local?.declared) return null;
    const parts = { declared: local.declared, catalogs: [this.catalog], made: null };
    if (record === null) return install(local.job, parts, this.shared.now());
    const { catalogs } = record.setup;
    if (entry.matches) {
      if (catalogs.includes(this.catalog)) return null;
      const stamped = [this.catalog, ...catalogs].slice(0, CATALOGS);
      return { setup: { ...record.setup, catalogs: stamped, removed: false } };
    }
    if (!this.fresh.has(entry.id) && catalogs.some(isHeld)) return null;
    return revise(record, { ...parts, removed: false }, this.shared.now());
  }
}

/** A running job is only marked, so that a new one with its id cannot overlap it. */
export function removal({ setup, progress }: JobRecord): Change {
  return progress.owner ? { setup: { ...setup, removed: true } } : { remove: true };
}
