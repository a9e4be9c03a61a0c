import { Column } from './column.js';
import { NameTable } from './name-table.js';
import { RowLists } from './row-lists.js';

/**
 * Each task's group. A group's line is the list of its waiting and running tasks, in the order
 * added, of which only the first may run.
 */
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
