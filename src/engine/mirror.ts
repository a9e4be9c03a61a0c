import type {
  Changes,
  Connection,
  JobRecord,
  JobUpdate,
  MemberState,
  Settings,
} from '../store/contract.js';
import { livesHere } from '../store/member.js';
import { JobEntry } from './jobs/entry.js';
import { serial } from './serial.js';

export type Change = Omit<JobUpdate, 'id' | 'version'>;
/** Decides a job's next state from its present one. Null leaves it as it is. */
export type Transition = (entry: JobEntry) => Change | null;

const BATCH = 100;

export interface MirrorListener {
  jobChanged(entry: JobEntry): void;
  polled(changes: Changes, poll: number): void;
}

/** This process's copy of the stored jobs, and the only way in which it changes them. */
export class Mirror {
  readonly entries = new Map<string, JobEntry>();
  settings: Settings = {};
  /** How many polls have begun. */
  polls = 0;
  /** Rises whenever a job comes or goes. */
  listVersion = 0;
  /** After an outage every lease has ended, so its holder gets until this time to renew it. */
  trustLeasesAt = 0;
  private members: Promise<MemberState[]> | null = null;

  constructor(
    readonly store: Connection,
    private readonly listener: MirrorListener,
  ) {}

  entry(id: string): JobEntry {
    let entry = this.entries.get(id);
    if (entry === undefined) {
      entry = new JobEntry(id);
      this.entries.set(id, entry);
    }
    return entry;
  }

  readonly poll = serial(async () => {
    const poll = ++this.polls;
    const changes = await this.store.poll();
    this.settings = changes.settings;
    this.members = null;
    // What this process wrote while the poll was under way may be newer than its answer.
    const isNewer = (entry: JobEntry, record: JobRecord | null) =>
      entry.writtenAfterPoll < poll
        ? record?.version !== entry.record?.version || changes.complete
        : (record?.version ?? 0) > (entry.record?.version ?? Infinity);
    const take = (id: string, record: JobRecord | null) => {
      const entry = this.entry(id);
      if (isNewer(entry, record)) this.set(entry, record);
      else {
        // No later poll repeats this, and versions cannot tell whether a removal came first or last.
        if ((record === null) !== (entry.record === null)) entry.doubted = record;
        this.dropIfUnused(entry);
      }
    };
    const present = changes.complete ? new Set(changes.jobs.map(({ id }) => id)) : null;
    const gone = present && [...this.entries.keys()].filter((id) => !present.has(id));
    for (const id of gone ?? changes.removedJobs) take(id, null);
    for (const record of changes.jobs) take(record.id, record);
    this.listener.polled(changes, poll);
  });

  /** Applies the transition, again to the newer state if another process was faster. */
  async change(id: string, transition: Transition, durable: boolean): Promise<Change | null> {
    for (;;) {
      const entry = this.entry(id);
      const before = entry.record;
      const change = transition(entry);
      if (change === null) return null;
      const [version] = await this.store.updateJobs([updateOf(id, before, change)], durable);
      if (version) {
        this.written(id, before, change, version);
        return change;
      }
      await this.lost([id]);
    }
  }

  /** The same for many jobs, in batches between which visitors are served. */
  async changeAll(ids: Iterable<string>, transition: Transition): Promise<void> {
    const left = [...ids];
    for (let start = 0; start < left.length; ) {
      if (start > 0) await new Promise(setImmediate);
      const batch = left.slice(start, start + BATCH);
      start += batch.length;
      const planned = batch.flatMap((id) => {
        const entry = this.entry(id);
        const change = transition(entry);
        return change ? { id, before: entry.record, change } : [];
      });
      if (planned.length === 0) continue;
      const updates = planned.map(({ id, before, change }) => updateOf(id, before, change));
      const versions = await this.store.updateJobs(updates, false);
      for (const [index, { id, before, change }] of planned.entries()) {
        const version = versions[index];
        if (version) this.written(id, before, change, version);
        else left.push(id);
      }
      const losers = planned.filter((_, index) => !versions[index]).map(({ id }) => id);
      if (losers.length > 0) await this.lost(losers);
    }
  }

  /** A process on this host is asked directly, so it keeps its claims however long it is blocked. */
  async isAlive(id: string): Promise<boolean> {
    const lives = livesHere(id);
    if (lives !== undefined) return lives;
    if (performance.now() < this.trustLeasesAt) return true;
    return (await this.membersNow()).some((member) => member.id === id && !member.expired);
  }

  async livingMembers(): Promise<MemberState[]> {
    const lenient = performance.now() < this.trustLeasesAt;
    const members = await this.membersNow();
    return members.filter(({ id, expired }) => livesHere(id) ?? (lenient || !expired));
  }

  dropIfUnused(entry: JobEntry): void {
    const settled = entry.writtenAfterPoll < this.polls && !entry.busy && !entry.doubted;
    if (settled && !entry.record && !entry.local) this.entries.delete(entry.id);
  }

  /** Fetches the state that made these jobs' updates lose. */
  private async lost(ids: string[]): Promise<void> {
    await this.poll();
    for (const id of ids) {
      const entry = this.entries.get(id);
      if (entry?.doubted !== undefined) this.set(entry, entry.doubted);
    }
  }

  private membersNow(): Promise<MemberState[]> {
    this.members ??= this.store.members();
    return this.members;
  }

  private written(id: string, before: JobRecord | null, change: Change, version: number): void {
    const entry = this.entry(id);
    entry.writtenAfterPoll = this.polls;
    // A poll may have brought this version, or a later one, before the store's answer came.
    if (entry.record !== before && (entry.record?.version ?? Infinity) >= version) return;
    const { setup = before?.setup, progress = before?.progress, runs } = change;
    const lastRun = runs?.at(-1) ?? before?.lastRun ?? null;
    const stays = !change.remove && setup && progress;
    this.set(entry, stays ? { id, version, setup, progress, lastRun } : null);
  }

  private set(entry: JobEntry, record: JobRecord | null): void {
    if (record?.setup !== entry.record?.setup) this.listVersion++;
    // A job that does not persist has no definition but its record.
    if (record === null && entry.record && !entry.local?.declared) entry.local = null;
    entry.store(record);
    this.listener.jobChanged(entry);
    if (record === null) this.dropIfUnused(entry);
  }
}

function updateOf(id: string, before: JobRecord | null, change: Change): JobUpdate {
  const { setup, progress, remove, runs } = change;
  return { id, version: before?.version ?? 0, setup, progress, remove, runs };
}
