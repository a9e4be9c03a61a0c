import { FROZEN_SECONDS, type Session } from '../dialect.js';
import type { Backend } from '../hot-paths.js';
import type { PostgresPool } from '../options.js';
import { type Client, query } from './client.js';
import { NAME, postgresDialect } from './dialect.js';

/** Serialization failure, deadlock, and unique violation. */
const CONFLICTS = new Set<unknown>(['40001', '40P01', '23505']);

const ignore = () => {};
const guarded = new WeakSet<PostgresPool>();

/**
 * These last for one transaction. A queue's size outruns its statistics, so plans are kept to plain
 * index scans, which also mark dead entries for the next scan to pass over.
 */
const settings = (timeout: number) =>
  `set transaction isolation level read committed; set local enable_seqscan = off; set local enable_bitmapscan = off; set local jit = off; set local client_encoding = 'UTF8'; set local statement_timeout = ${timeout}`;

async function borrow(pool: PostgresPool, timeout: number): Promise<Session> {
  const client = (await pool.connect()) as Client;
  // The query in flight rejects as well, and that is how the fault is reported.
  client.on('error', ignore);
  let inTransaction = false;
  return {
    send(statements, how) {
      // Statements that are sent together outside a transaction form one of their own.
      const text = (inTransaction || how ? statements : [settings(timeout), ...statements]).join(
        ';\n',
      );
      return query(client, text);
    },
    async transactionStatements() {
      inTransaction = true;
      return {
        begin: [
          'begin',
          settings(timeout),
          `set local idle_in_transaction_session_timeout = '${FROZEN_SECONDS}s'`,
        ],
        commit: ['commit'],
        rollback: ['rollback'],
      };
    },
    release() {
      client.release();
      client.off('error', ignore);
    },
    destroy: () => client.release(true),
  };
}

export function postgresBackend(pool: PostgresPool): Backend {
  // A pool with no listener ends the process when an idle connection drops.
  if (!guarded.has(pool)) pool.on('error', ignore);
  guarded.add(pool);
  return {
    name: NAME,
    borrow: (timeout) => borrow(pool, timeout),
    isConflict: (error) => CONFLICTS.has((error as { code?: unknown }).code),
    dialect: postgresDialect,
  };
}
