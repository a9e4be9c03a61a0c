import type { Addition, Admission, TaskRecord } from '../contract.js';
import { admit, debounced, type Existing } from '../transitions.js';
import type { Transaction } from './database.js';
import { lockGroups, lockTasks, takeLocks } from './groups.js';
import { insertReceipts, keptReceipts } from './receipts.js';
import { stageOf, stateOf, toTask } from './rows.js';
import { dropSaves } from './saves.js';
import { checkFitsAsSuccessor, perStatement } from './statement-size.js';
import { LIMIT_LOCK, Stage } from './tables.js';
import { insertTasks, updateTask } from './task-writes.js';

/** What the tables say that bears on some additions. */
export interface Known {
  /** By id. Each is a whole `TaskRecord` if one of the additions may change it. */
  tasks: Map<string, Existing>;
  receipts: Set<string>;
  /** Waiting and running tasks, as far as a limit needs them counted. */
  size: number;
}

export const namedIds = (additions: readonly Addition[]): string[] =>
  additions.filter(({ idIsNew }) => !idIsNew).map(({ task }) => task.id);

export const receiptsOf = (additions: readonly Addition[]): string[] =>
  additions.flatMap(({ terms }) => terms?.receipt ?? []);

/** The distinct limits, lowest first. */
export const limitsOf = (additions: readonly Addition[]): number[] =>
  [...new Set(additions.map(({ terms }) => Math.ceil(terms?.limit ?? Infinity)))]
    .filter(Number.isFinite)
    .sort((a, b) => a - b);

/** Answers each addition in turn, and gives what to write for them. */
export function decide(additions: readonly Addition[], known: Known) {
  const added = new Map<string, TaskRecord>();
  const changed = new Map<string, TaskRecord>();
  const receipts = new Set<string>();
  const answers = additions.map(({ task, terms }) => {
    const { receipt, limit = Infinity } = terms ?? {};
    const isKept = receipt !== undefined && (known.receipts.has(receipt) || receipts.has(receipt));
    const existing = added.get(task.id) ?? changed.get(task.id) ?? known.tasks.get(task.id);
    if (terms?.debounce && existing && existing.state !== 'failed') {
      const after = debounced(existing as TaskRecord, task, terms.debounce.maxWait);
      (added.has(task.id) ? added : changed).set(task.id, after.task);
      return after.admission;
    }
    const admission = admit(isKept, existing, limit - known.size - added.size);
    if (receipt !== undefined && !isKept && admission !== 'full') receipts.add(receipt);
    if (admission === 'added') added.set(task.id, task);
    return admission;
  });
  return {
    answers,
    added: [...added.values()],
    changed: [...changed.values()],
    receipts: [...receipts],
  };
}

/** If another host takes an id or a receipt after it was read, the insert clashes and all is redone. */
export async function admitAll(
  transaction: Transaction,
  additions: readonly Addition[],
): Promise<Admission[]> {
  const known = await lockAndRead(transaction, additions);
  const { answers, added, changed, receipts } = decide(additions, known);
  const withSuccessor = new Set(changed.flatMap(({ id, successor }) => (successor ? id : [])));
  for (const { task } of additions) {
    const isSuccessor = known.tasks.get(task.id)?.overrun || withSuccessor.has(task.id);
    if (isSuccessor) checkFitsAsSuccessor(transaction.dialect, task);
  }
  for (const task of changed) {
    const stage = known.blocked.has(task.id) ? Stage.blocked : stageOf(task);
    updateTask(transaction, task, stage, task.attempt === 0);
  }
  const inserted: TaskRecord[] = [];
  const replaced: string[] = [];
  for (const task of added) {
    const existing = known.tasks.get(task.id);
    if (existing?.state === 'failed') replaced.push(task.id);
    if (!existing?.overrun) inserted.push(task);
    else updateTask(transaction, { ...(existing as TaskRecord), successor: task }, Stage.running);
  }
  const failed = transaction.sql.deleteFrom('tasks').where('stage', '=', Stage.failed);
  transaction.writeAll(replaced, (ids) => failed.where('id', 'in', ids));
  dropSaves(transaction, 'task', replaced);
  insertReceipts(transaction, receipts);
  await insertTasks(transaction, inserted);
  return answers;
}

async function lockAndRead(
  transaction: Transaction,
  additions: readonly Addition[],
): Promise<Known & { blocked: Set<string> }> {
  const { sql, read } = transaction;
  const limit = limitsOf(additions).at(-1);
  lockGroups(
    transaction,
    additions.map(({ task }) => task),
  );
  if (limit !== undefined) takeLocks(transaction, [LIMIT_LOCK]);
  const size = limit === undefined ? 0 : await countUpTo(transaction, limit);
  const receipts = await keptReceipts(transaction, receiptsOf(additions));

  const tasks = new Map<string, Existing>();
  const blocked = new Set<string>();
  const mayChange = new Set(
    additions.flatMap(({ task, terms }) => (terms?.debounce ? task.id : [])),
  );
  const columns = sql.selectFrom('tasks').select(['id', 'stage', 'started_at']);
  for (const ids of perStatement(namedIds(additions))) {
    const toLock: string[] = [];
    for (const { id, stage, started_at } of await read(columns.where('id', 'in', ids))) {
      // A running task with no open attempt may be an overrun, whose row is about to be changed.
      if (mayChange.has(id) || (stage === Stage.running && !started_at)) toLock.push(id);
      else tasks.set(id, { state: stateOf(stage) });
    }
    for (const row of toLock.length > 0 ? await lockTasks(transaction, toLock) : []) {
      tasks.set(row.id, toTask(row));
      if (row.stage === Stage.blocked) blocked.add(row.id);
    }
  }
  return { tasks, receipts, size, blocked };
}

async function countUpTo({ sql, read }: Transaction, limit: number): Promise<number> {
  const live = sql.selectFrom('tasks').select('stage').where('stage', '<', Stage.failed);
  const counted = sql.selectFrom(live.limit(limit).as('live'));
  const [row] = await read(counted.select(sql.fn.countAll<number>().as('n')));
  return row?.n ?? 0;
}
