import type { Priority } from '../../model/job.js';
import type { TaskRecord, TaskState, TaskWant } from '../contract.js';
import { heldGroup } from '../transitions.js';
import type { Cache, Relocation } from './archive.js';
import { Column } from './column.js';
import type { SnapshotPart } from './entry.js';
import { Groups } from './groups.js';
import { NameTable } from './name-table.js';
import { ReadyTasks } from './ready-tasks.js';
import { RowLists } from './row-lists.js';
import { TaskRecords } from './task-records.js';
import { taskSnapshot } from './task-snapshot.js';

/** A task's rank is its position in the order added, plus this for each priority above its own. */
const PRIORITY_SPAN = 2 ** 48;
const TOP_PRIORITY = 4;
/** The one list of `order`. */
const ALL = 0;

/**
 * Tasks in the order added. A task is a row in columns outside the heap, so that their number is
 * not bound by its size. `get` gives only what is in memory, which may lack `body` and `notes`.
 */
export class TaskTable {
  readonly counts: Record<TaskState, number> = { waiting: 0, running: 0, failed: 0 };
  readonly ids = new NameTable();
  readonly groups = new Groups();
  readonly running = new Set<number>();
  readonly records: TaskRecords;
  readonly ready: ReadyTasks;
  private readonly order = new RowLists();
  private readonly ranks = Column.ofFloats();
  private added = 0;

  constructor(cache: Cache) {
    this.records = new TaskRecords(cache, this.ids.hashes);
    const { addedAts, runAts } = this.records.columns;
    this.ready = new ReadyTasks({ ranks: this.ranks, addedAts, runAts });
  }

  get size(): number {
    return this.ids.size;
  }

  /** The row of the task that was added next, or of the first after 0. 0 at the end. */
  after(row: number): number {
    return row === 0 ? this.order.firsts.get(ALL) : this.order.after.get(row);
  }

  /** Rises in the order added. */
  positionOf(row: number): number {
    return this.ranks.get(row) % PRIORITY_SPAN;
  }

  get(id: string): TaskRecord | undefined {
    const row = this.ids.rowOf(id);
    return row === 0 ? undefined : this.at(row, id);
  }

  at(row: number, id?: string): TaskRecord {
    return (
      this.records.inMemoryAt(row) ??
      this.records.stubFrom(row, {
        id: id ?? this.ids.nameOf(row),
        kind: this.ready.queueOf(row).kind,
        priority: (TOP_PRIORITY - Math.floor(this.ranks.get(row) / PRIORITY_SPAN)) as Priority,
        group: this.groups.nameOf(row),
      })
    );
  }

  /** The whole record of a task that is there, or undefined if the archive has lost it. */
  load(id: string): TaskRecord | undefined {
    return this.records.load(this.ids.rowOf(id));
  }

  /** The id and attempts of each task that is best to claim. */
  pick(want: TaskWant, roomFor?: (kind: string) => number): (readonly [string, number])[] {
    const { records, ids } = this;
    const idOf = (row: number) => records.inMemoryAt(row)?.id ?? ids.nameOf(row);
    return this.ready
      .pick(want, roomFor)
      .map((row) => [idOf(row), records.columns.attempts.get(row)]);
  }

  /** Puts a whole record last, in place of any with its id. `stored` is the one at `address`. */
  add(task: TaskRecord, address: number, successorAddress = 0, stored = task): void {
    this.remove(task.id);
    const row = this.ids.add(task.id);
    this.records.put(row, task, address, successorAddress, stored);
    this.ready.join(row, task.kind);
    if (task.group !== null) this.groups.join(row, task.group);
    this.putLast(row, task);
  }

  remove(id: string): void {
    const row = this.ids.rowOf(id);
    if (row === 0) return;
    this.takeOut(row);
    this.groups.leave(row);
    this.records.remove(row);
    this.ids.remove(row);
  }

  /** The task keeps its position in the order. If it has new notes, they have this address. */
  replace(task: TaskRecord, notesAddress?: number): void {
    const row = this.ids.rowOf(task.id);
    this.unindex(row);
    this.records.update(row, task, notesAddress);
    if (heldGroup(task) === null) this.leaveLine(row);
    this.index(row);
  }

  /** As `replace`, but the task has the kind and the body of `stored`, which is at this address. */
  rewrite(task: TaskRecord, stored: TaskRecord, address: number): void {
    const row = this.ids.rowOf(task.id);
    this.unindex(row);
    this.records.remove(row);
    this.records.put(row, task, address, 0, stored);
    this.ready.join(row, task.kind);
    this.index(row);
  }

  /** As `replace`, but the task goes last. */
  requeue(task: TaskRecord): void {
    const row = this.ids.rowOf(task.id);
    this.takeOut(row);
    this.records.update(row, task);
    this.putLast(row, task);
  }

  setSuccessor(task: TaskRecord, successor: TaskRecord, address: number): void {
    this.replace(this.records.withSuccessor(this.ids.rowOf(task.id), task, successor, address));
  }

  /** Puts the task's successor last, in its place. */
  promoteSuccessor(id: string): void {
    const row = this.ids.rowOf(id);
    const successor = this.records.loadSuccessor(row);
    const stored = this.records.storedSuccessor(row);
    if (successor) this.add(successor, this.records.successorAddress(row), 0, stored);
    else this.remove(id);
  }

  /** False if another claim came first. `attempts` is what the task had when it was picked. */
  claim(id: string, attempts: number, owner: string, now: number): boolean {
    const row = this.ids.rowOf(id);
    if (row === 0 || !this.ready.queueOf(row).isReady(row)) return false;
    const task = this.at(row, id);
    if (task.attempt > attempts || task.runAt > now) return false;
    this.replace({ ...task, state: 'running', attempt: attempts + 1, owner, startedAt: now });
    return true;
  }

  /** The tasks as they are now, however late they are read. */
  snapshot(): Iterable<SnapshotPart> {
    const rows = new Int32Array(this.size);
    for (let row = this.after(0), index = 0; row !== 0; row = this.after(row)) rows[index++] = row;
    return taskSnapshot(rows, this.records.copy(this.size > 0 ? this.ids.end : 0));
  }

  relocate(relocation: Relocation): void {
    for (let row = this.after(0); row !== 0; row = this.after(row))
      this.records.relocate(row, relocation);
  }

  private putLast(row: number, task: TaskRecord): void {
    this.ranks.set(row, (TOP_PRIORITY - task.priority) * PRIORITY_SPAN + this.added++);
    this.order.append(ALL, row);
    if (heldGroup(task) !== null) this.groups.enterLine(row);
    this.index(row);
  }

  private takeOut(row: number): void {
    this.unindex(row);
    this.leaveLine(row);
    this.order.remove(ALL, row);
  }

  private leaveLine(row: number): void {
    const next = this.groups.leaveLine(row);
    if (next !== 0 && this.records.stateOf(next) === 'waiting') this.ready.queueOf(next).add(next);
  }

  private index(row: number): void {
    const state = this.records.stateOf(row);
    const queue = this.ready.queueOf(row);
    this.counts[state]++;
    queue.counts[state]++;
    if (state === 'running') this.running.add(row);
    else if (state === 'waiting' && !this.groups.holdsBack(row)) queue.add(row);
  }

  private unindex(row: number): void {
    const state = this.records.stateOf(row);
    const queue = this.ready.queueOf(row);
    this.counts[state]--;
    queue.counts[state]--;
    if (state === 'running') this.running.delete(row);
    else if (state === 'waiting') queue.remove(row);
  }
}
