/**
 * The app's transactions may stay open for long, so they never write to `tasks`: there they would
 * hold their ids and groups locked. They append to `inbox`, which has no key to clash on. Whoever
 * next looks at the queue moves what has been committed into it, as an ordinary enqueue.
 */
import { type Kysely, sql as raw } from 'kysely';
import type { Addition } from '../contract.js';
import { admitAll } from './admission.js';
import type { Database, Transaction } from './database.js';
import { takeLocks } from './groups.js';
import { perStatement, STATEMENT_LIMITS } from './statement-size.js';
import { INBOX_LOCK, type Tables } from './tables.js';

/** The limit is left behind: a task that the app has committed is never refused. */
export function toInboxRow({ task, terms, idIsNew }: Addition) {
  const { id, body, ...rest } = task;
  return {
    id,
    json: JSON.stringify({ task: rest, terms: { ...terms, limit: undefined }, idIsNew }),
    body,
  };
}

function toAddition({ id, json, body }: ReturnType<typeof toInboxRow>): Addition {
  const { task, terms, idIsNew } = JSON.parse(json);
  return { task: { id, ...task, body }, terms, idIsNew };
}

export const inboxHead = (sql: Kysely<Tables>) =>
  sql.selectFrom('inbox').select('seq').orderBy('seq').limit(1);

/** Moves at least those tasks that were committed when it was called. */
export async function emptyInbox(database: Database): Promise<void> {
  const newest = database.sql.selectFrom('inbox').select('seq').orderBy('seq', 'desc').limit(1);
  const [last] = await database.query(newest);
  if (!last) return;
  while (await database.transaction((transaction) => moveSome(transaction, last.seq)));
}

/** Gives true if there may be more up to `last`. */
async function moveSome(transaction: Transaction, last: number): Promise<boolean> {
  const { sql, dialect, read, write } = transaction;
  takeLocks(transaction, [INBOX_LOCK]);
  const inbox = sql.selectFrom('inbox').where('seq', '<=', last).orderBy('seq');
  const sizes = inbox.select(['seq', raw<number>`octet_length(body)`.as('bytes')]);
  const [portion] = perStatement(
    await read(sizes.limit(STATEMENT_LIMITS.items)),
    (row) => row.bytes,
  );
  if (!portion) return false;
  const seqs = portion.map(({ seq }) => seq);
  const rows = await read(inbox.selectAll().where('seq', 'in', seqs));
  await admitAll(transaction, rows.map(toAddition));
  write(dialect.deleteFromInbox(seqs));
  return !seqs.includes(last);
}
