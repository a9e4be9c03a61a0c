import { portions } from '../batcher.js';
import type {
  Addition,
  Admission,
  Fence,
  HandOver,
  JobRecord,
  JobUpdate,
  Records,
  Save,
  Settings,
  Starts,
  TaskEnd,
  TaskOrder,
  TaskState,
  TaskWant,
} from '../contract.js';
import { roomUnder, withStarts } from '../limits.js';
import {
  admit,
  afterEnd,
  afterOrder,
  debounced,
  isHeldBy,
  recordOf,
  recordsCancel,
} from '../transitions.js';
import { type Archive, Cache, type Relocation } from './archive.js';
import { ENTRY_LIMITS, type Entry, type Outcome, type SnapshotPart } from './entry.js';
import { History } from './history.js';
import { KeyTable } from './key-table.js';
import { SaveTable } from './save-table.js';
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
  /** The highest version given to any job, so that a removed job's versions never come back. */
  private version = 0;
  private readonly cache: Cache;

  constructor(archive: Archive | null = null) {
    this.cache = new Cache(archive);
    this.tasks = new TaskTable(this.cache);
    this.saves = new SaveTable(this.cache);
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
    const { limits, now } = want;
    return this.tasks.pick(want, limits && ((kind) => this.roomFor(kind, limits, now)));
  }

  /** What rebuilds the state as it is now, however late it is read, until `relocate` is called. */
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
    this.tasks.relocate(relocation);
    this.saves.relocate(relocation);
  }

  private dispatch(entry: Entry, address: number, isOwn: boolean): unknown {
    switch (entry.type) {
      case 'jobs':
        return entry.updates.map((update) => this.updateJob(update));
      case 'add':
        return entry.additions.map((one, i, all) =>
          this.admit(one, address + i, address + all.length + i),
        );
      case 'hand':
        return this.handOver(entry, address, isOwn);
      case 'steer':
        return this.steer(entry.id, entry.order);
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

  private admit({ task, terms }: Addition, address: number, successorAddress: number): Admission {
    const { receipt, limit = Infinity } = terms ?? {};
    const { waiting, running } = this.tasks.counts;
    const receiptIsKept = receipt !== undefined && this.receipts.has(receipt);
    const existing = this.tasks.get(task.id);
    if (terms?.debounce && existing && existing.state !== 'failed') {
      const after = debounced(existing, task, terms.debounce.maxWait);
      const { successor } = after.task;
      if (successor) this.tasks.setSuccessor(existing, successor, address);
      else this.tasks.rewrite(after.task, task, address);
      return after.admission;
    }
    const admission = admit(receiptIsKept, existing, limit - waiting - running);
    if (receipt !== undefined && admission !== 'full') this.receipts.add(receipt);
    if (admission !== 'added') return admission;
    if (existing?.overrun) this.tasks.setSuccessor(existing, task, address);
    else this.tasks.add(task, address, successorAddress);
    if (existing?.state === 'failed') this.saves.drop('task', task.id);
    return admission;
  }

  private end(end: TaskEnd, address: number, result: HandOver): boolean {
    const task = this.tasks.get(end.id);
    if (task === undefined || !isHeldBy(task, end)) return false;
    const next = afterEnd(task, end);
    if (next === null) this.tasks.remove(end.id);
    else if (next === task.successor) this.tasks.promoteSuccessor(end.id);
    else this.tasks.replace(next, end.next?.notes && address);
    if (next === task.successor) result.hasSuccessors = true;
    if (next === null || next === task.successor) this.saves.drop('task', end.id);
    if (end.run) this.history.add(recordOf(end.run, task.cancelling), task.awaited);
    return true;
  }

  private save(fence: Fence, saves: readonly Save[], address: number): boolean {
    const holds =
      fence.of === 'job'
        ? fence.version >= (this.jobs.get(fence.jobId)?.version ?? Infinity)
        : isHeldBy(this.tasks.get(fence.id), fence);
    if (holds) this.saves.put(fence, saves, address);
    return holds;
  }

  private handOver(entry: Extract<Entry, { type: 'hand' }>, address: number, isOwn: boolean) {
    const { ends, claims, owner, now, limits } = entry;
    const result: HandOver = { accepted: [], claimed: [] };
    result.accepted = ends.map((end, i) => this.end(end, address + i, result));
    for (const [id, attempts] of claims) {
      // Another claim may have come between the pick and this entry.
      const kind = limits && this.tasks.get(id)?.kind;
      if (kind && this.roomFor(kind, limits, now) === 0) continue;
      if (!this.tasks.claim(id, attempts, owner, now)) continue;
      const rate = kind && limits[kind]?.rate;
      if (rate) this.starts.set(kind, withStarts(this.starts.get(kind) ?? [], rate, 1, now));
      const task = isOwn && this.tasks.load(id);
      if (task) result.claimed.push(task);
    }
    return result;
  }

  private roomFor(kind: string, limits: NonNullable<TaskWant['limits']>, now: number): number {
    const limit = limits[kind];
    if (limit === undefined) return Infinity;
    const running = this.tasks.ready.byKind.get(kind)?.counts.running ?? 0;
    return roomUnder(limit, running, this.starts.get(kind) ?? [], now);
  }

  private steer(id: string, order: TaskOrder): TaskState | null {
    const task = this.tasks.get(id);
    if (task === undefined) return null;
    const next = afterOrder(task, order);
    if (next === task) return task.state;
    if (next === null) this.tasks.remove(id);
    else if (task.state === 'failed') this.tasks.requeue(next);
    else this.tasks.replace(next);
    if (next === null) this.saves.drop('task', id);
    if (order.type === 'cancel' && recordsCancel(task)) this.history.add(order.run, task.awaited);
    return task.state;
  }
}
