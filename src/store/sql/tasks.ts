import type { TaskEnd, TaskOrder, TaskRecord, TaskState } from '../contract.js';
import { acceptsEnd, afterEnd, afterOrder } from '../transitions.js';
import { insertTasks } from './enqueue.js';
import { advanceGroups, lockTasks } from './groups.js';
import { type BucketedRun, insertRuns, taskBucket } from './history.js';
import type { Transaction } from './queries.js';
import { moveTo, stageOf, toRow, toTask } from './rows.js';
import { Stage } from './tables.js';

/** Gives, for each end, whether it was accepted. */
export async function endTasks(
  transaction: Transaction,
  ends: readonly TaskEnd[],
): Promise<boolean[]> {
  const ids = ends.map(({ id }) => id);
  const rows = await lockTasks(transaction, ids);
  const tasks = new Map<string, TaskRecord | null>(rows.map((row) => [row.id, toTask(row)]));
  const removed: string[] = [];
  const runs: BucketedRun[] = [];
  const accepted = ends.map((end) => {
    const task = tasks.get(end.id);
    if (!task || !acceptsEnd(task, end)) return false;
    const next = afterEnd(task, end);
    tasks.set(end.id, next);
    if (next === null) removed.push(end.id);
    else updateTask(transaction, next, stageOf(next));
    if (end.run) runs.push({ run: end.run, bucket: taskBucket(task.awaited) });
    return true;
  });
  deleteTasks(transaction, removed);
  insertRuns(transaction, runs);
  const groups = rows.map(({ line }) => line);
  await advanceGroups(transaction, groups);
  return accepted;
}

/** Gives the state in which the task was found. */
export async function steerTask(
  transaction: Transaction,
  id: string,
  order: TaskOrder,
): Promise<TaskState | null> {
  const [row] = await lockTasks(transaction, [id]);
  if (!row) return null;
  const task = toTask(row);
  const next = afterOrder(task, order);
  if (next === null) {
    deleteTasks(transaction, [id]);
    if (order.type === 'cancel')
      insertRuns(transaction, [{ run: order.run, bucket: taskBucket(task.awaited) }]);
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
  const { run_at, failures, interruptions, line, owner, started_at, cancelling, extras } =
    toRow(task);
  const columns = { run_at, failures, interruptions, line, owner, started_at, cancelling, extras };
  write(
    sql
      .updateTable('tasks')
      .set({ ...columns, ...moveTo(stage) })
      .where('id', '=', task.id),
  );
}

function deleteTasks({ sql, write }: Transaction, ids: readonly string[]): void {
  if (ids.length > 0) write(sql.deleteFrom('tasks').where('id', 'in', ids));
}
