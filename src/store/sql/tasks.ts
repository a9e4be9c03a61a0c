import type { TaskEnd, TaskOrder, TaskRecord } from '../contract.js';
import { afterEnd, afterOrder, isHeldBy, recordOf } from '../transitions.js';
import type { Transaction } from './database.js';
import { advanceGroups, lockGroups, lockTasks } from './groups.js';
import { insertRuns, type RunRow, runRow, taskBucket } from './history.js';
import { stageOf, toTask } from './rows.js';
import { dropSaves } from './saves.js';
import { Stage } from './tables.js';
import { insertTasks, updateTask } from './task-writes.js';

/** Gives, for each end, whether it was accepted. */
export async function endTasks(transaction: Transaction, ends: readonly TaskEnd[]) {
  const ids = ends.map(({ id }) => id);
  const rows = await lockTasks(transaction, ids);
  const tasks = new Map<string, TaskRecord | null>(rows.map((row) => [row.id, toTask(row)]));
  const removed: string[] = [];
  const saved: string[] = [];
  const successors: TaskRecord[] = [];
  const runs: RunRow[] = [];
  const accepted = ends.map((end) => {
    const task = tasks.get(end.id);
    if (!task || !isHeldBy(task, end)) return false;
    const next = afterEnd(task, end);
    tasks.set(end.id, next);
    if (task.successor && next === task.successor) successors.push(next);
    if (next === null || next === task.successor) {
      removed.push(end.id);
      if (end.hasSaves || end.next !== null) saved.push(end.id);
    } else updateTask(transaction, next, stageOf(next));
    if (end.run) runs.push(runRow(recordOf(end.run, task.cancelling), taskBucket(task.awaited)));
    return true;
  });
  deleteTasks(transaction, removed);
  dropSaves(transaction, 'task', saved);
  insertRuns(transaction, runs);
  const groups = rows.map(({ line }) => line);
  await advanceGroups(transaction, groups);
  lockGroups(transaction, successors);
  await insertTasks(transaction, successors);
  return accepted;
}

/** Gives the state in which the task was found. */
export async function steerTask(transaction: Transaction, id: string, order: TaskOrder) {
  const [row] = await lockTasks(transaction, [id]);
  if (!row) return null;
  const task = toTask(row);
  const next = afterOrder(task, order);
  if (next === null) {
    deleteTasks(transaction, [id]);
    dropSaves(transaction, 'task', [id]);
    if (order.type === 'cancel')
      insertRuns(transaction, [runRow(order.run, taskBucket(task.awaited))]);
    await advanceGroups(transaction, [row.line]);
  } else if (task.state === 'failed') {
    // Only a new row goes last in the order.
    deleteTasks(transaction, [id]);
    await insertTasks(transaction, [next]);
  } else updateTask(transaction, next, row.stage === Stage.blocked ? row.stage : stageOf(next));
  return task.state;
}

function deleteTasks({ sql, write }: Transaction, ids: readonly string[]): void {
  if (ids.length > 0) write(sql.deleteFrom('tasks').where('id', 'in', ids));
}
