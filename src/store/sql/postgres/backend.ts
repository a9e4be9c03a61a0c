import type { EventEmitter } from 'node:events';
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

/** More of a `Pool` of the `pg` package. */
interface WholePool extends EventEmitter {
  constructor: new (options: object) => PostgresPool & WholePool;
  options: { password?: unknown };
  ending: boolean;
}

async function openSpare(pool: WholePool, timeout: number): Promise<Session> {
  if (pool.ending) throw new Error('The pool has been ended');
  const { options } = pool;
  // A pool hides its password from a spread.
  const { password } = options;
  const spare = new pool.constructor({ ...options, password, connectionTimeoutMillis: timeout });
  // The app may prepare each connection, as with `set role`.
  for (const listener of pool.listeners('connect'))
    spare.addListener('connect', listener as () => void);
  const session = await borrow(spare.addListener('error', ignore), timeout);
  return { ...session, release: session.destroy };
}

export function postgresBackend(pool: PostgresPool): Backend {
  // A pool with no listener ends the process when an idle connection drops.
  if (!guarded.has(pool)) pool.on('error', ignore);
  guarded.add(pool);
  return {
    name: NAME,
    borrow: (timeout) => borrow(pool, timeout),
    openSpare: (timeout) => openSpare(pool as unknown as WholePool, timeout),
    isConflict: (error) => CONFLICTS.has((error as { code?: unknown }).code),
    dialect: postgresDialect,
  };
}
