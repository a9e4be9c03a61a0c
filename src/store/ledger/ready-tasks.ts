import { Heap } from '../../model/heap.js';
import type { TaskRecord, TaskWant } from '../contract.js';

/** A task, with its position in the queue and in its group. */
export interface TaskNode {
  task: TaskRecord;
  /** Sorts by priority, then by the order added. */
  readonly rank: number;
  /** Its neighbours among its group's waiting and running tasks. */
  before: TaskNode | null;
  after: TaskNode | null;
  /** Its entry among the ready tasks. Any other entry that points here is stale. */
  entry: HeapEntry | null;
}

/** A heap cannot remove from its middle, so an entry is emptied and dropped when it is on top. */
interface HeapEntry {
  node: TaskNode | null;
}

/** The tasks that nothing but their `runAt` holds back, indexed for claiming. */
export class ReadyTasks {
  /** By `runAt`. */
  private readonly delayed = new Heap<HeapEntry>();
  /** Those that are due, by rank. */
  private readonly byKind = new Map<string, Heap<HeapEntry>>();

  add(node: TaskNode): void {
    this.remove(node);
    node.entry = { node };
    if (node.task.runAt > 0) this.delayed.push(node.task.runAt, node.entry);
    else this.markDue(node.entry);
  }

  remove(node: TaskNode): void {
    if (node.entry === null) return;
    node.entry.node = null;
    node.entry = null;
    // Keeps the heaps of a process that only watches others claim from growing.
    topOf(this.delayed);
    topOf(this.byKind.get(node.task.kind));
  }

  /** 0 if a task can be claimed now, else the soonest `runAt`, or Infinity. */
  nextAt(): number {
    for (const [kind, heap] of this.byKind) {
      if (topOf(heap) !== null) return 0;
      this.byKind.delete(kind);
    }
    topOf(this.delayed);
    return this.delayed.topKey;
  }

  /** The best tasks to claim. They stay listed, since the claim may fail. */
  pick({ limit, kinds, now }: TaskWant): TaskNode[] {
    while (this.delayed.topKey <= now) this.markDue(this.delayed.pop() as HeapEntry);
    const picked: TaskNode[] = [];
    while (picked.length < limit) {
      const best = this.bestOf(kinds);
      if (best === null) break;
      const node = best.top?.node as TaskNode;
      // The clock may have gone back since it came due.
      if (node.task.runAt > now) this.delayed.push(node.task.runAt, best.pop() as HeapEntry);
      else if (picked.push(node) < limit) best.pop();
      else return this.putBack(picked, picked.length - 1);
    }
    return this.putBack(picked, picked.length);
  }

  private putBack(picked: TaskNode[], popped: number): TaskNode[] {
    for (let index = 0; index < popped; index++) this.markDue(picked[index]?.entry as HeapEntry);
    return picked;
  }

  private bestOf(kinds: readonly string[]): Heap<HeapEntry> | null {
    let best: Heap<HeapEntry> | null = null;
    for (const [kind, heap] of this.byKind) {
      if (topOf(heap) === null || (best !== null && best.topKey < heap.topKey)) continue;
      if (kinds.includes(kind)) best = heap;
    }
    return best;
  }

  private markDue(entry: HeapEntry): void {
    if (entry.node === null) return;
    const { kind } = entry.node.task;
    const heap = this.byKind.get(kind) ?? new Heap();
    if (heap.top === undefined) this.byKind.set(kind, heap);
    heap.push(entry.node.rank, entry);
  }
}

/** The first task of a heap. Drops the emptied entries above it. */
function topOf(heap: Heap<HeapEntry> | undefined): TaskNode | null {
  while (heap?.top?.node === null) heap.pop();
  return heap?.top?.node ?? null;
}
