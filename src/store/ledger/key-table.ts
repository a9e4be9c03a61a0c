import type { Key } from '../contract.js';
import { Column } from './column.js';
import { NameTable } from './name-table.js';
import { RowHeap } from './row-heap.js';

/** The keys of `claimKey`, in columns outside the heap. */
export class KeyTable {
  private readonly ids = new NameTable();
  private readonly claimedAts = Column.ofFloats();
  private readonly expiries = Column.ofFloats();
  private readonly byExpiry = new RowHeap(this.expiries, Column.ofIntegers());

  get size(): number {
    return this.ids.size;
  }

  /** When the first of them expires, or Infinity. */
  get nextExpiry(): number {
    return this.byExpiry.topKey;
  }

  all(): Key[] {
    const { ids, claimedAts, expiries } = this;
    const keys: Key[] = [];
    this.byExpiry.forEach((row) => {
      keys.push({ id: ids.nameOf(row), at: claimedAts.get(row), until: expiries.get(row) });
    });
    return keys;
  }

  isTaken({ id, at }: Key): boolean {
    const row = this.ids.rowOf(id);
    return row !== 0 && this.expiries.get(row) > at;
  }

  /** False if the key is taken. A claim that succeeds removes the keys that have expired. */
  claim(key: Key): boolean {
    if (this.isTaken(key)) return false;
    while (this.nextExpiry <= key.at) this.remove(this.byExpiry.top);
    this.put(key);
    return true;
  }

  put({ id, at, until }: Key): void {
    this.release(id);
    const row = this.ids.add(id);
    this.claimedAts.set(row, at);
    this.expiries.set(row, until);
    this.byExpiry.push(row);
  }

  release(id: string): void {
    const row = this.ids.rowOf(id);
    if (row !== 0) this.remove(row);
  }

  private remove(row: number): void {
    this.byExpiry.remove(row);
    this.ids.remove(row);
  }
}
