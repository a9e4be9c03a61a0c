import type { TaskState, TaskWant } from '../contract.js';
import { Column } from './column.js';
import { QueueColumns, RowQueue } from './row-queue.js';

/** Empty queues are dropped each time the number of kinds has grown by this many. */
const KEPT_EMPTY = 64;

/** What tasks are sorted by, with a value for each row. */
export interface SortKeys {
  /** Sorts by priority, then by the order added. */
  ranks: Column;
  runAts: Column;
  addedAts: Column;
}

/** The tasks of one kind. Those that nothing but their `runAt` holds back are ready. */
export class KindQueue {
  readonly counts: Record<TaskState, number> = { waiting: 0, running: 0, failed: 0 };
  /** Ready tasks that are due, by rank. */
  readonly due: RowQueue;
  /** The other ready tasks, by `runAt`. */
  readonly delayed: RowQueue;
  /** What `waitingSince` gives, or null if that has to be found again. */
  private oldest: number | null = null;

  constructor(
    readonly kind: string,
    /** Stands for the kind in a column. */
    readonly number: number,
    private readonly keys: SortKeys,
    shared: QueueColumns,
  ) {
    this.due = new RowQueue(2 * number, keys.ranks, shared);
    this.delayed = new RowQueue(2 * number + 1, keys.runAts, shared);
  }

  /** 0 if a task can be claimed now, else the soonest `runAt`, or Infinity. */
  get nextAt(): number {
    return this.due.size > 0 ? 0 : this.delayed.topKey;
  }

  /** The earliest time from which a task has had nothing to hold it back, or Infinity. */
  get waitingSince(): number {
    if (this.oldest !== null) return this.oldest;
    let oldest = Infinity;
    for (const queue of [this.due, this.delayed]) {
      queue.forEach((row) => {
        oldest = Math.min(oldest, this.freeSince(row));
      });
    }
    this.oldest = oldest;
    return oldest;
  }

  isReady(row: number): boolean {
    return this.due.has(row) || this.delayed.has(row);
  }

  add(row: number): void {
    (this.keys.runAts.get(row) > 0 ? this.delayed : this.due).push(row);
    if (this.oldest !== null) this.oldest = Math.min(this.oldest, this.freeSince(row));
  }

  remove(row: number): void {
    if (!this.isReady(row)) return;
    (this.due.has(row) ? this.due : this.delayed).remove(row);
    if (this.oldest === this.freeSince(row)) this.oldest = null;
  }

  /** Makes the top of `due` the best task to claim at this time. */
  advance(now: number): void {
    const { due, delayed } = this;
    while (delayed.topKey <= now) due.push(delayed.pop());
    // The clock may have gone back since it came due.
    while (due.size > 0 && this.keys.runAts.get(due.top) > now) delayed.push(due.pop());
  }

  private freeSince(row: number): number {
    return Math.max(this.keys.addedAts.get(row), this.keys.runAts.get(row));
  }
}

/** A queue for each kind of which there is a task, indexed for claiming. */
export class ReadyTasks {
  readonly byKind = new Map<string, KindQueue>();
  private readonly byNumber = new Map<number, KindQueue>();
  private readonly numbers = Column.ofIntegers();
  private readonly shared = new QueueColumns();

  constructor(private readonly keys: SortKeys) {}

  queueOf(row: number): KindQueue {
    return this.byNumber.get(this.numbers.get(row)) as KindQueue;
  }

  isIn(queue: KindQueue, row: number): boolean {
    return this.numbers.get(row) === queue.number;
  }

  join(row: number, kind: string): void {
    let queue = this.byKind.get(kind);
    if (queue === undefined) {
      // An empty queue is kept for a while, since a quiet site empties it with every task.
      if (this.byKind.size % KEPT_EMPTY === KEPT_EMPTY - 1) this.dropEmpty();
      let number = 1;
      while (this.byNumber.has(number)) number++;
      queue = new KindQueue(kind, number, this.keys, this.shared);
      this.byKind.set(kind, queue);
      this.byNumber.set(queue.number, queue);
    }
    this.numbers.set(row, queue.number);
  }

  dropEmpty(): void {
    for (const { kind, number, counts } of this.byKind.values()) {
      if (counts.waiting + counts.running + counts.failed > 0) continue;
      this.byKind.delete(kind);
      this.byNumber.delete(number);
    }
  }

  /** For each kind with a ready task: 0 if one can be claimed now, else the soonest `runAt`. */
  nextTimes(): Record<string, number> {
    const times: Record<string, number> = {};
    for (const { kind, nextAt } of this.byKind.values())
      if (nextAt < Infinity) times[kind] = nextAt;
    return times;
  }

  waitingKinds(): string[] {
    return [...this.byKind.values()].flatMap(({ kind, counts }) => (counts.waiting ? kind : []));
  }

  waitingSince(): Record<string, number> {
    const ready = [...this.byKind.values()].filter(({ nextAt }) => nextAt < Infinity);
    return Object.fromEntries(ready.map(({ kind, waitingSince }) => [kind, waitingSince]));
  }

  /** The rows of the best tasks to claim. They stay listed, since the claim may fail. */
  pick({ limit, kinds: wanted, now }: TaskWant, roomFor?: (kind: string) => number): number[] {
    const rooms = roomFor && new Map(wanted.map((kind) => [kind, roomFor(kind)]));
    let kinds = rooms ? wanted.filter((kind) => rooms.get(kind) !== 0) : wanted;
    const picked: number[] = [];
    let popped = 0;
    while (picked.length < limit) {
      const best = this.bestOf(kinds, now);
      if (best === null) break;
      if (picked.push(best.top) === limit) break;
      if (rooms) {
        const { kind } = this.queueOf(best.top);
        const room = (rooms.get(kind) ?? Infinity) - 1;
        rooms.set(kind, room);
        if (room === 0) kinds = kinds.filter((other) => other !== kind);
      }
      best.pop();
      popped++;
    }
    for (let index = 0; index < popped; index++) {
      const row = picked[index] as number;
      this.queueOf(row).due.push(row);
    }
    return picked;
  }

  private bestOf(kinds: readonly string[], now: number): RowQueue | null {
    let best: RowQueue | null = null;
    for (const queue of this.byKind.values()) {
      if (queue.nextAt > now || !kinds.includes(queue.kind)) continue;
      queue.advance(now);
      if (queue.due.topKey < (best?.topKey ?? Infinity)) best = queue.due;
    }
    return best;
  }
}
