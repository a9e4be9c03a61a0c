import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EnqueueTerms, TaskRecord } from '../contract.js';
import { type Admission, admit } from '../transitions.js';
import type { Database, Transaction } from './database.js';
import { advanceGroups, lockGroups, takeLocks } from './groups.js';
import { insertReceipts, keptReceipts } from './receipts.js';
import { stateOf, toRow } from './rows.js';
import { LIMIT_LOCK, Stage } from './tables.js';
import { batches } from './text.js';

interface Call extends EnqueueTerms {
  task: TaskRecord;
  /** Nothing in the tables bears on its answer. */
  plain: boolean;
  resolve(answer: Admission): void;
  reject(error: unknown): void;
}

/** Writes overlapping calls together, one transaction at a time, which keeps their order. */
export class Intake {
  private calls: Call[] = [];
  private writing: Promise<void> | null = null;

  constructor(private readonly database: Database) {}

  enqueue(task: TaskRecord, terms: EnqueueTerms | undefined, idIsNew: boolean): Promise<Admission> {
    const plain = idIsNew && terms === undefined && task.group === null;
    return new Promise((resolve, reject) => {
      this.calls.push({ task, ...terms, plain, resolve, reject });
      this.writing ??= this.writeAll();
    });
  }

  async settled(): Promise<void> {
    await this.writing;
  }

  private async write(calls: Call[]): Promise<Admission[]> {
    const { database } = this;
    if (!calls.every(({ plain }) => plain)) {
      return database.transaction((transaction) => admitAll(transaction, calls));
    }
    await database.query(
      database.sql.insertInto('tasks').values(calls.map(({ task }) => toRow(task))),
    );
    return calls.map(() => 'added');
  }

  private async writeAll(): Promise<void> {
    // The turn lets callers whose tasks were just acknowledged join the next statement.
    for (await nextTurn(); this.calls.length > 0; await nextTurn()) {
      for (const batch of batches(this.calls.splice(0), ({ task }) => task.body.length)) {
        try {
          const answers = await this.write(batch);
          for (const [index, answer] of answers.entries()) batch[index]?.resolve(answer);
        } catch (error) {
          for (const call of batch) call.reject(error);
        }
      }
    }
    this.writing = null;
  }
}

/** If another host takes an id or a receipt after it was read, the insert clashes and all is redone. */
async function admitAll(transaction: Transaction, calls: readonly Call[]): Promise<Admission[]> {
  const { sql, read, write } = transaction;
  const limits = calls.flatMap(({ limit }) =>
    limit === undefined || limit === Infinity ? [] : limit,
  );
  lockGroups(
    transaction,
    calls.map(({ task }) => task),
  );
  if (limits.length > 0) takeLocks(transaction, [LIMIT_LOCK]);

  let size = limits.length > 0 ? await countUpTo(transaction, Math.max(...limits)) : 0;
  const kept = await keptReceipts(
    transaction,
    calls.flatMap(({ receipt }) => receipt ?? []),
  );
  const found = await read(
    sql
      .selectFrom('tasks')
      .select(['id', 'stage'])
      .where(
        'id',
        'in',
        calls.map(({ task }) => task.id),
      ),
  );
  const states = new Map(found.map(({ id, stage }) => [id, stateOf(stage)]));

  const added: TaskRecord[] = [];
  const replaced: string[] = [];
  const receipts: string[] = [];
  const answers = calls.map(({ task, receipt, limit = Infinity }) => {
    const receiptIsNew = receipt !== undefined && !kept.has(receipt);
    const existing = states.get(task.id);
    const admission = admit(receipt !== undefined && !receiptIsNew, existing, limit - size);
    if (receiptIsNew && admission !== 'full') {
      kept.add(receipt);
      receipts.push(receipt);
    }
    if (admission === 'added') {
      if (existing === 'failed') replaced.push(task.id);
      states.set(task.id, 'waiting');
      added.push(task);
      size++;
    }
    return admission;
  });

  if (replaced.length > 0)
    write(sql.deleteFrom('tasks').where('id', 'in', replaced).where('stage', '=', Stage.failed));
  insertReceipts(transaction, receipts);
  await insertTasks(transaction, added);
  return answers;
}

/** The caller holds the locks of the tasks' groups. */
export async function insertTasks(
  transaction: Transaction,
  tasks: readonly TaskRecord[],
): Promise<void> {
  for (const batch of batches(tasks, ({ body }) => body.length)) {
    transaction.write(transaction.sql.insertInto('tasks').values(batch.map(toRow)));
  }
  await advanceGroups(
    transaction,
    tasks.map(({ group }) => group),
  );
}

async function countUpTo({ sql, read }: Transaction, limit: number): Promise<number> {
  const live = sql
    .selectFrom('tasks')
    .select('stage')
    .where('stage', '<', Stage.failed)
    .limit(Math.ceil(limit));
  const [row] = await read(
    sql.selectFrom(live.as('live')).select(sql.fn.countAll<number>().as('n')),
  );
  return row?.n ?? 0;
}
