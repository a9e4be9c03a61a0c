import type { RunRecord } from '../../model/run.js';
import type { HandOver, TaskEnd, TaskOrder, TaskRecord } from '../contract.js';
import {
  afterEnd,
  afterOrder,
  heldGroup,
  isHeldBy,
  recordOf,
  recordsCancel,
} from '../transitions.js';
import type { Transaction } from './database.js';
import { advanceGroups, lockGroups, lockTasks } from './groups.js';
import { dropRetries, insertRuns, type RunRow, runRow, taskBucket } from './history.js';
import { stageOf, toTask } from './rows.js';
import { dropSaves } from './saves.js';
import { Stage } from './tables.js';
import { insertTasks, updateTask } from './task-writes.js';

export async function endTasks(
  transaction: Transaction,
  ends: readonly TaskEnd[],
): Promise<Omit<HandOver, 'claimed'>> {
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
  return { accepted, ...(successors.length > 0 && { hasSuccessors: true }) };
}

export interface Steering {
  id: string;
  order: TaskOrder;
}

/** Gives, for each order, the state in which its task was found. They name a task once. */
export async function steerTasks(transaction: Transaction, orders: readonly Steering[]) {
  const locked = await lockTasks(
    transaction,
    orders.map(({ id }) => id),
  );
  const rows = new Map(locked.map((row) => [row.id, row]));
  const removed: TaskRecord[] = [];
  const requeued: TaskRecord[] = [];
  const cancellations: RunRecord[] = [];
  const runs: RunRow[] = [];
  const states = orders.map(({ id, order }) => {
    const row = rows.get(id);
    if (!row) return null;
    const task = toTask(row);
    const next = afterOrder(task, order);
    if (next === task) return task.state;
    if (order.type === 'cancel' && recordsCancel(task)) {
      cancellations.push(order.run);
      runs.push(runRow(order.run, taskBucket(task.awaited)));
    }
    if (next === null) removed.push(task);
    else if (task.state === 'failed') requeued.push(next);
    else updateTask(transaction, next, row.stage === Stage.blocked ? row.stage : stageOf(next));
    return task.state;
  });
  // Only a new row goes last in the order.
  deleteTasks(
    transaction,
    [...removed, ...requeued].map(({ id }) => id),
  );
  dropSaves(
    transaction,
    'task',
    removed.map(({ id }) => id),
  );
  await dropRetries(transaction, cancellations);
  insertRuns(transaction, runs);
  await advanceGroups(transaction, removed.map(heldGroup));
  await insertTasks(transaction, requeued);
  return states;
}

function deleteTasks({ sql, write }: Transaction, ids: readonly string[]): void {
  if (ids.length > 0) write(sql.deleteFrom('tasks').where('id', 'in', ids));
}
