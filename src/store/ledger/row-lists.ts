import { Column } from './column.js';
import { NameTable } from './name-table.js';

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

/** Each task's group, and the line in which a group's waiting and running tasks stand. */
export class Groups {
  readonly names = new NameTable();
  /** By a task's row, the row of its group's name, or 0. */
  readonly ofTask = Column.ofIntegers();
  private readonly sizes = Column.ofIntegers();
  private readonly lines = new RowLists();

  nameOf(row: number): string | null {
    const group = this.ofTask.get(row);
    return group === 0 ? null : this.names.nameOf(group);
  }

  join(row: number, name: string): void {
    const group = this.names.add(name);
    this.ofTask.set(row, group);
    this.sizes.set(group, this.sizes.get(group) + 1);
  }

  /** Only after `leaveLine`. */
  leave(row: number): void {
    const group = this.ofTask.get(row);
    if (group === 0) return;
    this.ofTask.set(row, 0);
    this.sizes.set(group, this.sizes.get(group) - 1);
    if (this.sizes.get(group) === 0) this.names.remove(group);
  }

  enterLine(row: number): void {
    this.lines.append(this.ofTask.get(row), row);
  }

  /** Gives the task that is no longer held back, or 0. */
  leaveLine(row: number): number {
    const group = this.ofTask.get(row);
    return group === 0 ? 0 : this.lines.remove(group, row);
  }

  holdsBack(row: number): boolean {
    return this.lines.before.get(row) !== 0;
  }
}
