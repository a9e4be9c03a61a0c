import type { Key } from '../contract.js';
import type { Database, Transaction } from './database.js';
import { STATEMENT_LIMITS } from './statement-size.js';

const rowOf = ({ id, at, until }: Key) => ({ id, claimed_at: at, expires_at: until });

export async function claimKey(database: Database, key: Key): Promise<boolean> {
  const isWon = await database.transaction(async (transaction) => {
    const { sql, read, write } = transaction;
    // Only a row that exists can be locked, so one that has expired already is put in if need be.
    write(database.upsert('keys', [rowOf({ ...key, until: key.at })], 'id'));
    const kept = sql.selectFrom('keys').select('expires_at').where('id', '=', key.id);
    const [row] = await read(kept.forUpdate());
    if (row && row.expires_at > key.at) return false;
    putKeys(database, transaction, [key]);
    return true;
  });
  // The key is claimed, and the next claim makes up for a removal that fails.
  if (isWon) await removeExpired(database, key.at).catch(() => {});
  return isWon;
}

export function putKeys(database: Database, { writeAll }: Transaction, keys: readonly Key[]): void {
  writeAll(keys, (some) => database.upsert('keys', some.map(rowOf), 'claimed_at', 'expires_at'));
}

export function releaseKey(database: Database, id: string): Promise<void> {
  return database.transaction(async ({ sql, write }) =>
    write(sql.deleteFrom('keys').where('id', '=', id)),
  );
}

export function listKeys(database: Database): Promise<Key[]> {
  const keys = database.sql.selectFrom('keys');
  return database.query(keys.select(['id', 'claimed_at as at', 'expires_at as until']));
}

/** Each claim adds one key and removes up to a statement's worth, so expired ones cannot pile up. */
async function removeExpired(database: Database, now: number): Promise<void> {
  const expired = database.sql.selectFrom('keys').select('id').where('expires_at', '<=', now);
  const rows = await database.query(expired.orderBy('expires_at').limit(STATEMENT_LIMITS.items));
  if (rows.length === 0) return;
  const ids = rows.map(({ id }) => id);
  // One of them may have been claimed again since it was read.
  await database.transaction(async ({ sql, write }) =>
    write(sql.deleteFrom('keys').where('id', 'in', ids).where('expires_at', '<=', now)),
  );
}
