import { sql as raw } from 'kysely';
import { LEASE_MS } from '../contract.js';
import type { Database } from './database.js';

// A member's row in `members`. Its lease is on the server's clock, since hosts' clocks may differ.

const FORGET_MS = 24 * 3600_000;

export async function renewLease(
  database: Database,
  member: { id: string; catalog: string; activity: string },
): Promise<void> {
  const row = { ...member, expires_at: raw<number>`${database.dialect.now} + ${LEASE_MS}` };
  const upsert = database.upsert('members', [row], 'catalog', 'activity', 'expires_at');
  // Other hosts would take a process for dead whose app is only holding every connection.
  await database.query(upsert, 'urgent');
}

export function endLease(database: Database, id: string): Promise<void> {
  return database.transaction(async ({ sql, write }) =>
    write(sql.deleteFrom('members').where('id', '=', id)),
  );
}

/** Removes the rows of members that died without closing, a day after their leases ended. */
export function forgetOldLeases(database: Database): Promise<void> {
  const longAgo = raw<number>`${database.dialect.now} - ${FORGET_MS}`;
  return database.transaction(async ({ sql, write }) =>
    write(sql.deleteFrom('members').where('expires_at', '<', longAgo)),
  );
}
