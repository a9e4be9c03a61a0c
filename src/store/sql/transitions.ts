import type { TaskEnd, TaskOrder, TaskState } from '../contract.js';
import type { Transaction } from './database.js';
import { insertTasks } from './enqueue.js';
import { advanceGroups, lockTasks } from './groups.js';
import { insertRuns, type Shelved, taskShelf } from './history.js';
import { moveTo, stageOf, stateOf, toTask } from './rows.js';
import { Stage } from './tables.js';

export async function endTasks(
  transaction: Transaction,
  ends: readonly TaskEnd[],
): Promise<boolean[]> {
  const { sql, write } = transaction;
  const rows = await lockTasks(
    transaction,
    ends.map(({ id }) => id),
  );
  const removed: string[] = [];
  const runs: Shelved[] = [];
  const accepted = ends.map(({ id, owner, attempt, run, next }) => {
    const row = rows.get(id);
    if (row?.owner !== owner || row.attempt !== attempt) return false;
    if (run) runs.push({ run, shelf: taskShelf(row.awaited) });
    if (next?.state !== 'running') row.owner = null;
    if (next === null || (row.cancelling && next.state !== 'running')) {
      removed.push(id);
    } else {
      const { failures, interruptions, runAt, state } = next;
      const line = state === 'failed' ? null : row.line;
      write(
        sql
          .updateTable('tasks')
          .set({
            ...moveTo(stageOf(next)),
            run_at: runAt,
            failures,
            interruptions,
            line,
            owner: row.owner,
            started_at: 0,
          })
          .where('id', '=', id),
      );
    }
    return true;
  });
  if (removed.length > 0) write(sql.deleteFrom('tasks').where('id', 'in', removed));
  insertRuns(transaction, runs);
  await advanceGroups(
    transaction,
    [...rows.values()].map(({ line }) => line),
  );
  return accepted;
}

export async function steerTask(
  transaction: Transaction,
  id: string,
  order: TaskOrder,
): Promise<TaskState | null> {
  const { sql, write } = transaction;
  const row = (await lockTasks(transaction, [id])).get(id);
  if (!row) return null;
  const state = stateOf(row.stage);
  const update = sql.updateTable('tasks').where('id', '=', id);
  const remove = sql.deleteFrom('tasks').where('id', '=', id);
  if (state === 'running') {
    if (order.type === 'cancel') write(update.set({ cancelling: 1 }));
  } else if (order.type === 'cancel') {
    write(remove);
    insertRuns(transaction, [{ run: order.run, shelf: taskShelf(row.awaited) }]);
    await advanceGroups(transaction, [row.line]);
  } else if (state === 'waiting') {
    write(
      update.set({
        run_at: 0,
        ...moveTo(row.stage === Stage.blocked ? Stage.blocked : Stage.ready),
      }),
    );
  } else {
    write(remove);
    await insertTasks(transaction, [
      { ...toTask(row), state: 'waiting', runAt: 0, failures: 0, interruptions: 0 },
    ]);
  }
  return state;
}
