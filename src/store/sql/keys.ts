import type { Key } from '../contract.js';
import { RETENTION } from '../retention.js';
import type { Database, Transaction } from './database.js';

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
  // The key is claimed, and the next claim makes up for a trim that fails.
  if (isWon) await trim(database, key).catch(() => {});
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
  const keys = database.sql.selectFrom('keys').orderBy('claimed_at');
  return database.query(keys.select(['id', 'claimed_at as at', 'expires_at as until']));
}

function trim(database: Database, { id, at }: Key): Promise<void> {
  return database.transaction(async ({ sql, read, write, writeAll }) => {
    write(sql.deleteFrom('keys').where('expires_at', '<=', at));
    const others = sql.selectFrom('keys').select('id').where('id', '<>', id);
    const newest = others.orderBy('claimed_at', 'desc').limit(RETENTION.keys);
    const surplus = (await read(newest.offset(RETENTION.keys - 1))).map((row) => row.id);
    writeAll(surplus, (ids) => sql.deleteFrom('keys').where('id', 'in', ids));
  });
}
