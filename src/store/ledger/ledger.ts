import { portions } from '../batcher.js';
import type {
  Fence,
  JobRecord,
  JobUpdate,
  Records,
  Save,
  Settings,
  Starts,
  TaskWant,
} from '../contract.js';
import { isHeldBy } from '../transitions.js';
import { type Archive, Cache, type Relocation } from './archive.js';
import { ENTRY_LIMITS, type Entry, type Outcome, type SnapshotPart } from './entry.js';
import { History } from './history.js';
import { KeyTable } from './key-table.js';
import { SaveTable } from './save-table.js';
import { TaskOperations } from './task-operations.js';
import { TaskTable } from './task-table.js';

const JOB_BYTES = 800;
const KEY_BYTES = 90;

/**
 * The whole state. The memory store is one of these. The file store replays into one, and is the
 * archive in which it leaves the text of tasks and saves.
 */
export class Ledger {
  readonly jobs = new Map<string, JobRecord>();
  readonly tasks: TaskTable;
  readonly saves: SaveTable;
  readonly history = new History((id) => this.jobs.has(id));
  readonly receipts = new Set<string>();
  readonly keys = new KeyTable();
  /** By kind. */
  readonly starts = new Map<string, Starts>();
  /** Each gets the id of every job that changes. */
  readonly watchers = new Set<Set<string>>();
  settings: Settings = {};
  /** The address of the last note of a dropped secret, or 0 if a snapshot was made after it. */
  droppedSecret = 0;
  /** The highest version given to any job, so that a removed job's versions never come back. */
  private version = 0;
  private readonly cache: Cache;
  private readonly queue: TaskOperations;

  constructor(archive: Archive | null = null) {
    this.cache = new Cache(archive);
    this.tasks = new TaskTable(this.cache);
    this.saves = new SaveTable(this.cache);
    this.queue = new TaskOperations(
      this.tasks,
      this.saves,
      this.history,
      this.receipts,
      this.starts,
    );
  }

  /** Roughly the bytes of a snapshot. */
  get estimatedBytes(): number {
    const { jobs, tasks, saves, history } = this;
    return (
      jobs.size * JOB_BYTES +
      this.keys.size * KEY_BYTES +
      tasks.records.estimatedBytes +
      saves.estimatedBytes +
      history.estimatedBytes
    );
  }

  /** `address` is the entry's in the archive. */
  apply<E extends Entry>(entry: E, address = 0): Outcome<E> {
    return this.dispatch(entry, address, true) as Outcome<E>;
  }

  /** As `apply`, for an entry whose outcome nobody wants. It does not read claimed tasks. */
  replay(entry: Entry, address: number): void {
    this.dispatch(entry, address, false);
  }

  /** The id and attempts of each task that is best to claim. */
  pick(want: TaskWant): (readonly [string, number])[] {
    return this.queue.pick(want);
  }

  /**
   * The entries that rebuild the present state. Later changes do not show in them, so they may be
   * read slowly, but only until `relocate` is called.
   */
  snapshot(): Iterable<SnapshotPart> {
    const { version, settings } = this;
    const receipts = [...this.receipts];
    const keys = this.keys.all();
    const jobs = [...this.jobs.values()];
    const tasks = this.tasks.snapshot();
    const saves = this.saves.snapshot();
    const starts = Object.fromEntries(this.starts);
    const runs = [...this.history.runs];
    const { awaited } = this.history;
    return (function* (): Iterable<SnapshotPart> {
      yield { entry: { type: 'base', version, settings, receipts } };
      for (const job of jobs) yield { entry: { type: 'job', job } };
      yield* tasks;
      yield* saves;
      if (Object.keys(starts).length > 0) yield { entry: { type: 'restore', records: { starts } } };
      for (const some of portions(keys, ENTRY_LIMITS))
        yield { entry: { type: 'restore', records: { keys: some } } };
      for (const run of runs) yield { entry: { type: 'run', run, awaited: awaited.has(run) } };
    })();
  }

  /** Goes on with another archive that has the same state. */
  relocate(archive: Archive, relocation: Relocation): void {
    this.cache.archive = archive;
    const { droppedSecret: old } = this;
    this.droppedSecret = old === 0 || relocation.isFolded(old) ? 0 : relocation.addressOf(old);
    this.tasks.relocate(relocation);
    this.saves.relocate(relocation);
  }

  private dispatch(entry: Entry, address: number, isOwn: boolean): unknown {
    switch (entry.type) {
      case 'jobs':
        return entry.updates.map((update) => this.updateJob(update));
      case 'add':
        return entry.additions.map((one, i, all) =>
          this.queue.admit(one, address + i, address + all.length + i),
        );
      case 'hand':
        return this.queue.handOver(entry, address, isOwn);
      case 'steer':
        return this.queue.steer(entry.id, entry.order);
      case 'save':
        return this.save(entry.fence, entry.saves, address);
      case 'forget':
        for (const receipt of entry.receipts) this.receipts.delete(receipt);
        return;
      case 'claimKey':
        return this.keys.claim(entry.key);
      case 'releaseKey':
        return this.keys.release(entry.id);
      case 'set':
        this.settings = { ...this.settings, ...entry.patch };
        if (entry.patch.secretDroppedAt) this.droppedSecret = address;
        return;
      case 'restore':
        return this.restore(entry.records, address);
      case 'base':
        this.version = entry.version;
        this.settings = entry.settings;
        for (const receipt of entry.receipts) this.receipts.add(receipt);
        return;
      case 'job':
        this.version = Math.max(this.version, entry.job.version);
        this.jobs.set(entry.job.id, entry.job);
        return;
      case 'task':
        return this.tasks.add(entry.task, address, address + 1);
      case 'run':
        return this.history.add(entry.run, entry.awaited);
    }
  }

  private updateJob(update: JobUpdate): number | null {
    const { id, version, setup, progress, remove, runs, dropSaves } = update;
    const job = this.jobs.get(id);
    // An update that follows a later version than ours means that damage cost us the one between.
    // Taking it keeps one bad line from undoing all that the job did afterwards.
    if (job ? version < job.version : !(setup && progress && version === 0)) return null;
    this.version = Math.max(this.version, version) + 1;
    if (remove) this.jobs.delete(id);
    else {
      this.jobs.set(id, {
        id,
        version: this.version,
        setup: setup ?? (job as JobRecord).setup,
        progress: progress ?? (job as JobRecord).progress,
        lastRun: runs?.at(-1) ?? job?.lastRun ?? null,
      });
    }
    if (dropSaves !== undefined) this.saves.drop('job', dropSaves);
    if (runs) for (const run of runs) this.history.add(run, false);
    for (const watcher of this.watchers) watcher.add(id);
    return this.version;
  }

  private restore(records: Records, address: number): void {
    const { jobs = [], tasks = [], saves = [], receipts = [], runs = [], runsAreOlder } = records;
    for (const job of jobs) {
      this.jobs.set(job.id, { ...job, version: ++this.version });
      for (const watcher of this.watchers) watcher.add(job.id);
    }
    for (const [i, task] of tasks.entries())
      this.tasks.add(task, address + i, address + tasks.length + i);
    let next = address + 2 * tasks.length;
    for (const some of saves) {
      this.saves.put(some.run, some.saves, next);
      next += some.saves.length;
    }
    for (const [kind, log] of Object.entries(records.starts ?? {})) this.starts.set(kind, log);
    for (const receipt of receipts) this.receipts.add(receipt);
    for (const key of records.keys ?? []) this.keys.put(key);
    if (runsAreOlder) this.history.addOlder(runs);
    else for (const run of runs) this.history.add(run, false);
  }

  private save(fence: Fence, saves: readonly Save[], address: number): boolean {
    const holds =
      fence.of === 'job'
        ? fence.version >= (this.jobs.get(fence.jobId)?.version ?? Infinity)
        : isHeldBy(this.tasks.get(fence.id), fence);
    if (holds) this.saves.put(fence, saves, address);
    return holds;
  }
}
