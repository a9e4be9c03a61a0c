import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Changes, Connection, JobRecord, JobUpdate } from '../../store/contract.js';
import type { Poller } from '../poller.js';
import { mayDropSecret } from './dropped-secrets.js';
import { JobEntry, type LocalDefinition } from './entry.js';

export interface Change extends Omit<JobUpdate, 'id' | 'version' | 'dropSaves'> {
  /** The run that this ends has saved nothing, so the store need not look. */
  hasNoSaves?: boolean;
}
/** Decides a job's next state from its present one. Null leaves it as it is. It must be pure. */
export type Transition = (entry: JobEntry) => Change | null;

const BATCH = 100;
/** An update that keeps losing to other processes is given up after this many tries. */
const MAX_TRIES = 100;
/** One that loses though nobody has changed the job is given up much sooner. */
const MAX_UNEXPLAINED = 3;

/** An update on its way to the store, and what polls have said of its job meanwhile. */
interface Write {
  id: string;
  before: JobRecord | null;
  change: Change;
  polledVersion: number;
  polledRemoval: boolean;
  /** Further updates of the job, which could only lose to this one. */
  next: (() => void)[] | null;
}

/** An update that was confirmed while a poll was under way. That poll may give the job as it was. */
interface Overtaken {
  poll: number;
  version: number;
  created: boolean;
}

/**
 * This process's copy of the stored jobs, and the only way in which it changes them. The answers
 * to polls and to updates may arrive in any order; versions tell which is newer.
 */
export class JobCache {
  /** Rises whenever a job comes, goes or is defined anew. */
  revision = 0;
  private readonly entries = new Map<string, JobEntry>();
  private readonly writes = new Map<string, Write>();
  private readonly overtaken = new Map<string, Overtaken>();
  private readonly listeners: ((entry: JobEntry) => void)[] = [];

  constructor(
    private readonly store: Connection,
    private readonly poller: Poller,
  ) {
    poller.subscribe((changes, number) => this.polled(changes, number));
  }

  /** The listener is told of every change to a job. */
  subscribe(listener: (entry: JobEntry) => void): void {
    this.listeners.push(listener);
  }

  get(id: string): JobEntry | undefined {
    return this.entries.get(id);
  }

  all(): Iterable<JobEntry> {
    return this.entries.values();
  }

  define(id: string, local: LocalDefinition | null): void {
    const entry = this.entryOf(id);
    entry.setLocal(local);
    this.revision++;
    this.changed(entry);
  }

  /** Has the job's schedule compiled again. */
  recompile(entry: JobEntry): void {
    entry.forgetSchedule();
    this.changed(entry);
  }

  /**
   * Applies the transition to each job, and again to the newer state wherever another process was
   * faster. `written` is told of each change as it is confirmed, before the job's next update.
   */
  async update(
    ids: readonly string[],
    transition: Transition,
    durable: boolean,
    written?: (change: Change) => void,
  ): Promise<void> {
    for (let left = ids, tries = 1, unexplained = 0; ; tries++) {
      for (let wait = this.earlierWrite(left); wait; wait = this.earlierWrite(left)) await wait;
      const writes = this.begin(left, transition);
      if (writes.length === 0) return;
      const lost: Write[] = [];
      let dropsSecret = false;
      try {
        const versions = await this.store.updateJobs(writes.map(updateOf), durable);
        let index = 0;
        for (const write of writes) {
          const version = versions[index++];
          if (version) {
            dropsSecret ||= mayDropSecret(write.before, write.change, durable);
            this.confirm(write, version);
            written?.(write.change);
          } else lost.push(write);
        }
      } finally {
        for (const write of writes) this.end(write);
      }
      if (dropsSecret) await this.store.configure({ secretDroppedAt: Date.now() }, durable);
      if (lost.length === 0) return;
      if (await this.isUnexplained(lost, tries)) unexplained++;
      left = lost.map(({ id }) => id);
      if (tries === MAX_TRIES || unexplained === MAX_UNEXPLAINED) {
        throw new Error(`it refused ${tries} updates of job "${left[0]}" in a row`);
      }
    }
  }

  /** The same for any number of jobs, in batches between which visitors are served. */
  async updateAll(ids: readonly string[], transition: Transition): Promise<void> {
    for (let start = 0; start < ids.length; start += BATCH) {
      if (start > 0) await setImmediate();
      await this.update(ids.slice(start, start + BATCH), transition, false);
    }
  }

  /** Resolves when a write of one of these jobs has ended. Undefined if none is under way. */
  private earlierWrite(ids: readonly string[]): Promise<void> | undefined {
    const id = this.writes.size > 0 ? ids.find((each) => this.writes.has(each)) : undefined;
    if (id === undefined) return undefined;
    const write = this.writes.get(id) as Write;
    return new Promise((resolve) => {
      write.next = [...(write.next ?? []), resolve];
    });
  }

  private begin(ids: readonly string[], transition: Transition): Write[] {
    const writes: Write[] = [];
    for (const id of ids) {
      const entry = this.entryOf(id);
      const before = entry.record;
      const change = transition(entry);
      if (change)
        writes.push({ id, before, change, polledVersion: 0, polledRemoval: false, next: null });
    }
    for (const write of writes) this.writes.set(write.id, write);
    return writes;
  }

  private end({ id, next }: Write): void {
    this.writes.delete(id);
    if (next) for (const resolve of next) resolve();
  }

  private confirm(write: Write, version: number): void {
    const { id, before, change } = write;
    const { begun, answered } = this.poller;
    if (begun > answered) {
      const earlier = this.overtaken.get(id);
      const created = before === null || (earlier?.poll === begun && earlier.created);
      this.overtaken.set(id, { poll: begun, version, created });
    }
    // The job existed when our update was applied, so a removal that a poll saw came after it.
    if (write.polledVersion >= version || (write.polledRemoval && before)) return;
    // The poll's removal may be of the job that we have just made, or of an earlier one with its id.
    if (write.polledRemoval) this.poller.distrust();
    const { setup = before?.setup, progress = before?.progress, runs } = change;
    const lastRun = runs?.at(-1) ?? before?.lastRun ?? null;
    const stays = !change.remove && setup && progress;
    this.set(id, stays ? { id, version, setup, progress, lastRun } : null);
  }

  /** Reads the state that made the updates lose. True if even a full read shows no cause. */
  private async isUnexplained(lost: Write[], tries: number): Promise<boolean> {
    // Every other try follows at once, while this process still has its turn at the file lock.
    if (tries % 2 === 0) await setTimeout(Math.random() * Math.min(tries, 20));
    await this.poller.poll();
    const isUnchanged = ({ id, before }: Write) =>
      this.entries.get(id)?.record?.version === before?.version;
    if (!lost.some(isUnchanged)) return false;
    // Our copy may hold a commit that the store has lost, as in a database failover.
    this.poller.distrust();
    await this.poller.poll();
    return lost.some(isUnchanged);
  }

  private polled({ complete, jobs, removedJobs }: Changes, poll: number): void {
    const present = complete ? new Set(jobs.map(({ id }) => id)) : null;
    const gone = present
      ? [...this.entries.values()].flatMap(({ id, record }) =>
          record && !present.has(id) ? id : [],
        )
      : removedJobs;
    const overtaken = (id: string) => {
      const ours = this.overtaken.get(id);
      return ours?.poll === poll ? ours : undefined;
    };
    for (const id of gone) {
      const write = this.writes.get(id);
      if (overtaken(id)?.created && this.entries.get(id)?.record) {
        // It may be an earlier job with this id that is gone, and not the one that we have just made.
        if (!complete) this.poller.distrust();
        continue;
      }
      if (write) write.polledRemoval = true;
      this.set(id, null);
    }
    for (const record of jobs) {
      const { id, version } = record;
      if (version <= (overtaken(id)?.version ?? 0)) continue;
      const write = this.writes.get(id);
      if (write) write.polledVersion = version;
      if (complete || version !== this.entries.get(id)?.record?.version) this.set(id, record);
    }
    this.overtaken.clear();
  }

  private entryOf(id: string): JobEntry {
    return this.entries.get(id) ?? new JobEntry(id);
  }

  private set(id: string, record: JobRecord | null): void {
    const entry = this.entryOf(id);
    if (record === entry.record) return;
    if (record?.setup !== entry.record?.setup) this.revision++;
    entry.setRecord(record);
    this.changed(entry);
  }

  private changed(entry: JobEntry): void {
    if (entry.record || entry.local) this.entries.set(entry.id, entry);
    else this.entries.delete(entry.id);
    for (const listener of this.listeners) listener(entry);
  }
}

function updateOf({ id, before, change }: Write): JobUpdate {
  const { setup, progress, remove, runs } = change;
  const dropSaves = change.hasNoSaves ? undefined : endedRun(before, change);
  return { id, version: before?.version ?? 0, setup, progress, remove, runs, dropSaves };
}

/** The id of the begun run that this change does away with, if any. */
function endedRun(before: JobRecord | null, { progress, remove }: Change): string | undefined {
  const run = before?.progress.run;
  // A renamed job's run goes on under the new id.
  if (!run?.attempt || before?.setup.renamedTo) return undefined;
  const goesOn = !progress || (progress.run?.id === run.id && progress.run.repeat === run.repeat);
  return remove || !goesOn ? run.id : undefined;
}
