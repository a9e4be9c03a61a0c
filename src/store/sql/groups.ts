/**
 * A group's line is its waiting and running tasks, of which only the first is not `blocked`.
 * Whoever adds to a line or takes from it holds the group's lock and advances the line before
 * committing, so no race can leave a line with two heads or none. Group locks are taken before
 * task rows, and in ascending order.
 */
import type { TaskRecord } from '../contract.js';
import type { Transaction } from './database.js';
import { lockOf, moveTo, stageOf } from './rows.js';
import { perStatement } from './statement-size.js';
import { Stage } from './tables.js';

export function takeLocks({ sql, write }: Transaction, locks: readonly (number | null)[]): void {
  const wanted = [...new Set(locks)].filter((lock) => lock !== null);
  if (wanted.length === 0) return;
  write(sql.selectFrom('locks').select('id').where('id', 'in', wanted).orderBy('id').forUpdate());
}

export const groupsOf = (tasks: readonly TaskRecord[]): string[] =>
  [...new Set(tasks.map(({ group }) => group))].filter((group) => group !== null);

export function lockGroups(transaction: Transaction, tasks: readonly TaskRecord[]): void {
  takeLocks(transaction, groupsOf(tasks).map(lockOf));
}

/** Locks the tasks and their groups, and gives those that exist. */
export async function lockTasks(transaction: Transaction, ids: readonly string[]) {
  const { sql, read } = transaction;
  const tasks = sql.selectFrom('tasks').where('id', 'in', ids);
  const locks = (await read(tasks.select('line_lock'))).map((row) => row.line_lock);
  takeLocks(transaction, locks);
  const rows = await read(tasks.selectAll().orderBy('id').forUpdate());
  // A task may have been added or replaced between the two reads.
  const missed = rows.map((row) => row.line_lock).filter((lock) => !locks.includes(lock));
  takeLocks(transaction, missed);
  return rows;
}

/** Unblocks the first task of each of these groups. The caller holds their locks. */
export async function advanceGroups(
  { sql, read, write }: Transaction,
  groups: readonly (string | null)[],
): Promise<void> {
  // A range, not an equality, leaves the planner no index but that of lines for this order.
  const tasks = sql.selectFrom('tasks').select(['id', 'stage', 'run_at']);
  const headOf = (group: string) => {
    const line = tasks.where('line', '>=', group).where('line', '<=', group);
    return sql.selectFrom(line.orderBy('line').orderBy('seq').limit(1).as('head')).selectAll();
  };
  for (const batch of perStatement([...new Set(groups)].filter((group) => group !== null))) {
    const heads = await read(batch.map(headOf).reduce((all, one) => all.unionAll(one)));
    const blocked = heads.filter(({ stage }) => stage === Stage.blocked);
    for (const stage of [Stage.ready, Stage.delayed]) {
      const ids = blocked
        .filter((head) => stageOf({ state: 'waiting', runAt: head.run_at }) === stage)
        .map((head) => head.id);
      if (ids.length > 0) write(sql.updateTable('tasks').set(moveTo(stage)).where('id', 'in', ids));
    }
  }
}
