import { Column } from './column.js';

/** A binary heap of rows, whose top is the one with the lowest key. Any row can be removed. */
export class RowHeap {
  private size = 0;
  /** From position 1, so that 0 can mean none. */
  private readonly rows = Column.ofIntegers();

  constructor(
    /** By row. A key must not change while its row is in the heap. */
    private readonly keys: Column,
    /** By row. Heaps may share it, if no row is in two of them. */
    private readonly positions: Column,
  ) {}

  /** 0 when empty. */
  get top(): number {
    return this.size > 0 ? this.rows.get(1) : 0;
  }

  /** Infinity when empty. */
  get topKey(): number {
    return this.size > 0 ? this.keys.get(this.rows.get(1)) : Infinity;
  }

  has(row: number): boolean {
    const position = this.positions.get(row);
    return position > 0 && position <= this.size && this.rows.get(position) === row;
  }

  /** In no order. */
  forEach(visit: (row: number) => void): void {
    for (let position = 1; position <= this.size; position++) visit(this.rows.get(position));
  }

  push(row: number): void {
    this.settle(row, ++this.size);
  }

  remove(row: number): void {
    const position = this.positions.get(row);
    const last = this.rows.get(this.size--);
    if (last !== row) this.settle(last, position);
  }

  /** Puts the row into the gap at `position`, and moves it up or down to where it belongs. */
  private settle(row: number, gap: number): void {
    const key = this.keys.get(row);
    let position = gap;
    for (; position > 1 && this.keyAt(position >> 1) > key; position >>= 1)
      this.place(this.rows.get(position >> 1), position);
    for (let child = 2 * position; child <= this.size; child = 2 * position) {
      if (child < this.size && this.keyAt(child + 1) < this.keyAt(child)) child++;
      if (this.keyAt(child) >= key) break;
      this.place(this.rows.get(child), position);
      position = child;
    }
    this.place(row, position);
  }

  private keyAt(position: number): number {
    return this.keys.get(this.rows.get(position));
  }

  private place(row: number, position: number): void {
    this.rows.set(position, row);
    this.positions.set(row, position);
  }
}
