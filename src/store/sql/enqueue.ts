import { setImmediate } from 'node:timers/promises';
import { Batcher } from '../batcher.js';
import type { EnqueueTerms, TaskRecord } from '../contract.js';
import { type Admission, admit, type Existing } from '../transitions.js';
import type { Database, Transaction } from './database.js';
import { advanceGroups, groupsOf, lockGroups, lockTasks, takeLocks } from './groups.js';
import { insertReceipts, keptReceipts } from './receipts.js';
import { moveTo, stateOf, toRow, toTask } from './rows.js';
import { dropSaves } from './saves.js';
import { LIMIT_LOCK, Stage } from './tables.js';
import { perStatement } from './text.js';

interface EnqueueCall {
  task: TaskRecord;
  terms: EnqueueTerms | undefined;
  idIsNew: boolean;
}

/** Writes overlapping calls together, one transaction at a time, which keeps their order. */
export function enqueueBatcher(database: Database): Batcher<EnqueueCall, Admission> {
  return new Batcher({
    gather: setImmediate,
    size(calls) {
      const [first = []] = perStatement(calls, ({ task }) => task.body.length);
      return first.length;
    },
    async write(calls) {
      if (calls.some(({ task, terms, idIsNew }) => !idIsNew || terms || task.group !== null))
        return database.transaction((transaction) => admitAll(transaction, calls));
      // Nothing in the tables bears on these answers.
      const rows = calls.map(({ task }) => toRow(task));
      await database.query(database.sql.insertInto('tasks').values(rows));
      return calls.map(() => 'added');
    },
  });
}

/** If another host takes an id or a receipt after it was read, the insert clashes and all is redone. */
async function admitAll(
  transaction: Transaction,
  calls: readonly EnqueueCall[],
): Promise<Admission[]> {
  const { sql, read, write } = transaction;
  const tasks = calls.map(({ task }) => task);
  const limits = calls.map(({ terms }) => terms?.limit ?? Infinity).filter(Number.isFinite);
  lockGroups(transaction, tasks);
  if (limits.length > 0) takeLocks(transaction, [LIMIT_LOCK]);

  let size = limits.length > 0 ? await countUpTo(transaction, Math.max(...limits)) : 0;
  const offered = calls.flatMap(({ terms }) => terms?.receipt ?? []);
  const kept = await keptReceipts(transaction, offered);
  const ids = tasks.map(({ id }) => id);
  const columns = sql.selectFrom('tasks').select(['id', 'stage', 'started_at']);
  const found = await read(columns.where('id', 'in', ids));
  const states = new Map<string, Existing>(
    found.map((row) => [row.id, { state: stateOf(row.stage) }]),
  );
  // A running task with no open attempt may be an overrun, whose row is about to be changed.
  const held = found
    .filter((row) => row.stage === Stage.running && !row.started_at)
    .map(({ id }) => id);
  for (const id of held) states.delete(id);
  if (held.length > 0)
    for (const row of await lockTasks(transaction, held)) states.set(row.id, toTask(row));

  const added: TaskRecord[] = [];
  const replaced: string[] = [];
  const receipts: string[] = [];
  const answers = calls.map(({ task, terms }) => {
    const { receipt, limit = Infinity } = terms ?? {};
    const receiptIsNew = receipt !== undefined && !kept.has(receipt);
    const existing = states.get(task.id);
    const admission = admit(receipt !== undefined && !receiptIsNew, existing, limit - size);
    if (receiptIsNew && admission !== 'full') {
      kept.add(receipt);
      receipts.push(receipt);
    }
    if (admission !== 'added') return admission;
    if (existing?.state === 'failed') replaced.push(task.id);
    if (!existing?.overrun) added.push(task);
    else updateTask(transaction, { ...(existing as TaskRecord), successor: task }, Stage.running);
    states.set(task.id, task);
    size++;
    return admission;
  });

  if (replaced.length > 0)
    write(sql.deleteFrom('tasks').where('id', 'in', replaced).where('stage', '=', Stage.failed));
  dropSaves(transaction, 'task', replaced);
  insertReceipts(transaction, receipts);
  await insertTasks(transaction, added);
  return answers;
}

/** The caller holds the locks of the tasks' groups. */
export async function insertTasks(
  transaction: Transaction,
  tasks: readonly TaskRecord[],
): Promise<void> {
  for (const batch of perStatement(tasks, ({ body }) => body.length)) {
    transaction.write(transaction.sql.insertInto('tasks').values(batch.map(toRow)));
  }
  await advanceGroups(transaction, groupsOf(tasks));
}

/** Writes all but the body, which never changes. */
export function updateTask({ sql, write }: Transaction, task: TaskRecord, stage: number): void {
  // An update would pass over `extras` if it were undefined, and leave the old ones in place.
  const { extras = null, ...row } = toRow(task);
  const { id, body: _, ...columns } = row;
  write(
    sql
      .updateTable('tasks')
      .set({ ...columns, extras, ...moveTo(stage) })
      .where('id', '=', id),
  );
}

async function countUpTo({ sql, read }: Transaction, limit: number): Promise<number> {
  const live = sql.selectFrom('tasks').select('stage').where('stage', '<', Stage.failed);
  const counted = sql.selectFrom(live.limit(Math.ceil(limit)).as('live'));
  const [row] = await read(counted.select(sql.fn.countAll<number>().as('n')));
  return row?.n ?? 0;
}
