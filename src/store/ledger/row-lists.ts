import { Column } from './column.js';

/** Doubly linked lists of rows, each known by a number. A row is in at most one, and 0 is no row. */
export class RowLists {
  readonly firsts = Column.ofIntegers();
  readonly before = Column.ofIntegers();
  readonly after = Column.ofIntegers();
  readonly lasts = Column.ofIntegers();

  append(list: number, row: number): void {
    const last = this.lasts.get(list);
    this.before.set(row, last);
    if (last === 0) this.firsts.set(list, row);
    else this.after.set(last, row);
    this.lasts.set(list, row);
  }

  /** Does nothing for a row that is in no list. Gives the row that has become the first, or 0. */
  remove(list: number, row: number): number {
    const before = this.before.get(row);
    const after = this.after.get(row);
    if (before === 0 && this.firsts.get(list) !== row) return 0;
    if (before === 0) this.firsts.set(list, after);
    else this.after.set(before, after);
    if (after === 0) this.lasts.set(list, before);
    else this.before.set(after, before);
    this.before.set(row, 0);
    this.after.set(row, 0);
    return before === 0 ? after : 0;
  }
}
