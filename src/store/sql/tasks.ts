import type { TaskEnd, TaskOrder, TaskRecord } from '../contract.js';
import { acceptsEnd, afterEnd, afterOrder } from '../transitions.js';
import type { Transaction } from './database.js';
import { insertTasks } from './enqueue.js';
import { advanceGroups, lockTasks } from './groups.js';
import { insertRuns, type RunRow, runRow, taskBucket } from './history.js';
import { moveTo, stageOf, toRow, toTask } from './rows.js';
import { Stage } from './tables.js';

/** Gives, for each end, whether it was accepted. */
export async function endTasks(transaction: Transaction, ends: readonly TaskEnd[]) {
  const ids = ends.map(({ id }) => id);
  const rows = await lockTasks(transaction, ids);
  const tasks = new Map<string, TaskRecord | null>(rows.map((row) => [row.id, toTask(row)]));
  const removed: string[] = [];
  const runs: RunRow[] = [];
  const accepted = ends.map((end) => {
    const task = tasks.get(end.id);
    if (!task || !acceptsEnd(task, end)) return false;
    const next = afterEnd(task, end);
    tasks.set(end.id, next);
    if (next === null) removed.push(end.id);
    else updateTask(transaction, next, stageOf(next));
    if (end.run) runs.push(runRow(end.run, taskBucket(task.awaited)));
    return true;
  });
  deleteTasks(transaction, removed);
  insertRuns(transaction, runs);
  const groups = rows.map(({ line }) => line);
  await advanceGroups(transaction, groups);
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

/** Writes the columns that an end or an order can change. */
function updateTask({ sql, write }: Transaction, task: TaskRecord, stage: number): void {
  // An update would pass over `extras` if it were undefined, and leave the old ones in place.
  const { extras = null, ...row } = toRow(task);
  const { run_at, failures, interruptions, line, owner, started_at, cancelling } = row;
  const columns = { run_at, failures, interruptions, line, owner, started_at, cancelling, extras };
  write(sql.updateTable('tasks').set(columns).set(moveTo(stage)).where('id', '=', task.id));
}

function deleteTasks({ sql, write }: Transaction, ids: readonly string[]): void {
  if (ids.length > 0) write(sql.deleteFrom('tasks').where('id', 'in', ids));
}
