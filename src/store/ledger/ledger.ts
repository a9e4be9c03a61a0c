import type { RunRecord } from '../../model/run.js';
import type {
  EnqueueTerms,
  Fence,
  HandOver,
  JobRecord,
  JobUpdate,
  Records,
  Save,
  Settings,
  TaskEnd,
  TaskOrder,
  TaskRecord,
  TaskState,
} from '../contract.js';
import { type Admission, admit, afterEnd, afterOrder, isHeldBy, recordOf } from '../transitions.js';
import { History } from './history.js';
import { SaveTable } from './save-table.js';
import { TaskTable } from './task-table.js';

const JOB_BYTES = 800;

export type Addition = { task: TaskRecord; terms: EnqueueTerms | undefined };

/**
 * One change to a ledger. Each carries its own condition, so all who apply the same entries in
 * the same order agree on which of two racing ones won.
 */
export type Entry =
  | { type: 'jobs'; updates: readonly JobUpdate[] }
  | { type: 'add'; additions: readonly Addition[] }
  | {
      /** A `handOver`. */
      type: 'hand';
      ends: readonly TaskEnd[];
      owner: string;
      now: number;
      /** Each task's id, and the attempts that it had when it was picked. */
      claims: readonly (readonly [string, number])[];
    }
  | { type: 'steer'; id: string; order: TaskOrder }
  | { type: 'save'; fence: Fence; saves: readonly Save[] }
  | { type: 'forget'; receipts: readonly string[] }
  | { type: 'set'; patch: Settings }
  | { type: 'restore'; records: Records }
  // The rest make up a snapshot.
  | { type: 'base'; version: number; settings: Settings; receipts: readonly string[] }
  | { type: 'job'; job: JobRecord }
  | { type: 'task'; task: TaskRecord }
  | { type: 'run'; run: RunRecord; awaited: boolean };

interface Outcomes {
  jobs: (number | null)[];
  add: Admission[];
  hand: HandOver;
  steer: TaskState | null;
  save: boolean;
}

/** What applying an entry gives. */
export type Outcome<E extends Entry> = E['type'] extends keyof Outcomes
  ? Outcomes[E['type']]
  : undefined;

/** The whole state, in memory. The memory store is one of these; the file store replays into one. */
export class Ledger {
  readonly jobs = new Map<string, JobRecord>();
  readonly tasks = new TaskTable();
  readonly saves = new SaveTable();
  readonly history = new History((id) => this.jobs.has(id));
  readonly receipts = new Set<string>();
  /** Each gets the id of every job that changes. */
  readonly watchers = new Set<Set<string>>();
  settings: Settings = {};
  /** The highest version given to any job, so that a removed job's versions never come back. */
  private version = 0;

  /** Roughly the bytes of a snapshot. */
  get estimatedBytes(): number {
    const { jobs, tasks, saves, history } = this;
    return (
      jobs.size * JOB_BYTES + tasks.estimatedBytes + saves.estimatedBytes + history.estimatedBytes
    );
  }

  apply<E extends Entry>(entry: E): Outcome<E> {
    return this.dispatch(entry) as Outcome<E>;
  }

  /** The entries that rebuild the state as it is now, however late they are read. */
  snapshot(): Iterable<Entry> {
    const { version, settings } = this;
    const receipts = [...this.receipts];
    const jobs = [...this.jobs.values()];
    const tasks = this.tasks.all();
    const saves = this.saves.all();
    const runs = [...this.history.runs];
    const { awaited } = this.history;
    return (function* (): Iterable<Entry> {
      yield { type: 'base', version, settings, receipts };
      for (const job of jobs) yield { type: 'job', job };
      for (const task of tasks) yield { type: 'task', task };
      for (const some of saves) yield { type: 'restore', records: { saves: [some] } };
      for (const run of runs) yield { type: 'run', run, awaited: awaited.has(run) };
    })();
  }

  private dispatch(entry: Entry): unknown {
    switch (entry.type) {
      case 'jobs':
        return entry.updates.map((update) => this.updateJob(update));
      case 'add':
        return entry.additions.map((addition) => this.admit(addition));
      case 'hand':
        return this.handOver(entry);
      case 'steer':
        return this.steer(entry.id, entry.order);
      case 'save':
        return this.save(entry.fence, entry.saves);
      case 'forget':
        for (const receipt of entry.receipts) this.receipts.delete(receipt);
        return;
      case 'set':
        this.settings = { ...this.settings, ...entry.patch };
        return;
      case 'restore':
        return this.restore(entry.records);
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
        return this.tasks.add(entry.task);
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

  private restore({
    jobs = [],
    tasks = [],
    saves = [],
    receipts = [],
    runs = [],
    runsAreOlder,
  }: Records): void {
    for (const job of jobs) {
      this.jobs.set(job.id, { ...job, version: ++this.version });
      for (const watcher of this.watchers) watcher.add(job.id);
    }
    for (const task of tasks) this.tasks.add(task);
    for (const some of saves) this.saves.put(some.run, some.saves);
    for (const receipt of receipts) this.receipts.add(receipt);
    if (runsAreOlder) this.history.addOlder(runs);
    else for (const run of runs) this.history.add(run, false);
  }

  private admit({ task, terms }: Addition): Admission {
    const { receipt, limit = Infinity } = terms ?? {};
    const { waiting, running } = this.tasks.counts;
    const receiptIsKept = receipt !== undefined && this.receipts.has(receipt);
    const existing = this.tasks.get(task.id);
    const admission = admit(receiptIsKept, existing, limit - waiting - running);
    if (receipt !== undefined && admission !== 'full') this.receipts.add(receipt);
    if (admission !== 'added') return admission;
    if (existing?.overrun) this.tasks.replace({ ...existing, successor: task });
    else this.tasks.add(task);
    if (existing?.state === 'failed') this.saves.drop('task', task.id);
    return admission;
  }

  private end(end: TaskEnd): boolean {
    const task = this.tasks.get(end.id);
    if (task === undefined || !isHeldBy(task, end)) return false;
    const next = afterEnd(task, end);
    if (next === null) this.tasks.remove(end.id);
    else if (next === task.successor) this.tasks.add(next);
    else this.tasks.replace(next);
    if (next === null || next === task.successor) this.saves.drop('task', end.id);
    if (end.run) this.history.add(recordOf(end.run, task.cancelling), task.awaited);
    return true;
  }

  private save(fence: Fence, saves: readonly Save[]): boolean {
    const holds =
      fence.of === 'job'
        ? fence.version >= (this.jobs.get(fence.jobId)?.version ?? Infinity)
        : isHeldBy(this.tasks.get(fence.id), fence);
    if (holds) this.saves.put(fence, saves);
    return holds;
  }

  private handOver({ ends, claims, owner, now }: Extract<Entry, { type: 'hand' }>): HandOver {
    const result: HandOver = { accepted: ends.map((end) => this.end(end)), claimed: [] };
    for (const [id, attempts] of claims) {
      const task = this.tasks.claim(id, attempts, owner, now);
      if (task) result.claimed.push(task);
    }
    return result;
  }

  private steer(id: string, order: TaskOrder): TaskState | null {
    const task = this.tasks.get(id);
    if (task === undefined) return null;
    const next = afterOrder(task, order);
    if (next === null) this.tasks.remove(id);
    else if (task.state === 'failed') this.tasks.add(next);
    else this.tasks.replace(next);
    if (next === null) this.saves.drop('task', id);
    if (next === null && order.type === 'cancel') this.history.add(order.run, task.awaited);
    return task.state;
  }
}
