import { Column } from './column.js';
import { RowHeap } from './row-heap.js';
import { RowLists } from './row-lists.js';

/** What queues may share, if no row is in two of them. */
export class QueueColumns {
  /** By row: its position in a heap, or the negated number of the queue in whose list it is. */
  readonly positions = Column.ofIntegers();
  readonly lists = new RowLists();
}

/**
 * A priority queue of rows, whose top is the one with the lowest key. Most tasks come in the order
 * in which they start. Those stand in a list, which costs O(1), and only the others in a heap.
 */
export class RowQueue {
  size = 0;
  private readonly heap: RowHeap;

  constructor(
    /** Above 0, and unique among the queues that share the columns. */
    private readonly number: number,
    /** By row. A key must not change while its row is in the queue. */
    private readonly keys: Column,
    private readonly shared: QueueColumns,
  ) {
    this.heap = new RowHeap(keys, shared.positions);
  }

  /** 0 when empty. */
  get top(): number {
    const first = this.shared.lists.firsts.get(this.number);
    return first !== 0 && this.keys.get(first) < this.heap.topKey ? first : this.heap.top;
  }

  /** Infinity when empty. */
  get topKey(): number {
    return this.size > 0 ? this.keys.get(this.top) : Infinity;
  }

  has(row: number): boolean {
    return this.shared.positions.get(row) === -this.number || this.heap.has(row);
  }

  /** In no order. */
  forEach(visit: (row: number) => void): void {
    const { firsts, after } = this.shared.lists;
    for (let row = firsts.get(this.number); row !== 0; row = after.get(row)) visit(row);
    this.heap.forEach(visit);
  }

  push(row: number): void {
    const { lists, positions } = this.shared;
    const last = lists.lasts.get(this.number);
    this.size++;
    if (last !== 0 && this.keys.get(row) < this.keys.get(last)) this.heap.push(row);
    else {
      lists.append(this.number, row);
      positions.set(row, -this.number);
    }
  }

  pop(): number {
    const { top } = this;
    this.remove(top);
    return top;
  }

  remove(row: number): void {
    const { lists, positions } = this.shared;
    this.size--;
    if (positions.get(row) > 0) this.heap.remove(row);
    else lists.remove(this.number, row);
    positions.set(row, 0);
  }
}
