import { portions } from '../batcher.js';
import type { TaskRecord } from '../contract.js';
import type { Transaction } from './database.js';
import { advanceGroups, groupsOf } from './groups.js';
import { moveTo, toRow } from './rows.js';

/** How much of a long insert is sent at a time. */
const SENT_TOGETHER = { items: 2000, characters: 1_000_000 };

const charactersOf = ({ body }: TaskRecord) => body.length;

/** The caller holds the locks of the tasks' groups. */
export async function insertTasks(
  transaction: Transaction,
  tasks: readonly TaskRecord[],
): Promise<void> {
  const { dialect, writeAll, flush } = transaction;
  let isFirst = true;
  for (const portion of portions(tasks, SENT_TOGETHER, charactersOf)) {
    // The server works on the last portion while this one is written out.
    const sending = isFirst ? null : flush();
    isFirst = false;
    try {
      writeAll(portion, (some) => dialect.insert('tasks', some.map(toRow)));
    } finally {
      await sending;
    }
  }
  await advanceGroups(transaction, groupsOf(tasks));
}

/** The body may be large, and changes only with a debounced enqueue. */
export function updateTask(
  { sql, write }: Transaction,
  task: TaskRecord,
  stage: number,
  hasNewBody = false,
): void {
  const { id, body, ...columns } = toRow(task);
  write(
    sql
      .updateTable('tasks')
      .set({ ...columns, ...(hasNewBody && { body }), ...moveTo(stage) })
      .where('id', '=', id),
  );
}
