import type { EventEmitter } from 'node:events';
import { PostgresQueryCompiler, sql } from 'kysely';
import { type Dialect, FROZEN_SECONDS, type Row, type Session } from '../dialect.js';
import type { HotPaths } from '../hot-paths.js';
import type { PostgresPool } from '../options.js';
import { decode, literal } from '../text.js';
import { advanceJobs } from './advance-jobs.js';
import { postgresHandOver } from './hand-over.js';
import { migrations } from './migrations.js';
import { save } from './save.js';

interface Client extends EventEmitter {
  query(config: { text: string; types: unknown }): Promise<{ rows: Row[] } | { rows: Row[] }[]>;
  release(destroy?: boolean): void;
}

/** int8, int2, int4, float8 and numeric. The app's own parsers must not touch our rows. */
const NUMBERS = new Set([20, 21, 23, 701, 1700]);
const JSON_TYPE = 114;
const parseJson = (json: string): unknown =>
  json.includes('~')
    ? JSON.parse(json, (_, value) => (typeof value === 'string' ? decode(value) : value))
    : JSON.parse(json);
const types = {
  getTypeParser: (oid: number) =>
    NUMBERS.has(oid) ? Number : oid === JSON_TYPE ? parseJson : decode,
};

/** Serialization failure, deadlock, and unique violation. */
const CONFLICTS = new Set<unknown>(['40001', '40P01', '23505']);

const ignore = () => {};
const guarded = new WeakSet<PostgresPool>();

/**
 * These last for one transaction. A queue's size outruns its statistics, so plans are kept to plain
 * index scans, which also mark dead entries for the next scan to pass over.
 */
const settings = (timeout: number) =>
  `set transaction isolation level read committed; set local enable_seqscan = off; set local enable_bitmapscan = off; set local jit = off; set local statement_timeout = ${timeout}`;

async function borrow(pool: PostgresPool, timeout: number): Promise<Session> {
  const client = (await pool.connect()) as Client;
  // The query in flight rejects as well, and that is how the fault is reported.
  client.on('error', ignore);
  let inTransaction = false;
  return {
    async send(statements, how) {
      // Statements that are sent together outside a transaction form one of their own.
      const text = (inTransaction || how ? statements : [settings(timeout), ...statements]).join(
        ';\n',
      );
      return [await client.query({ text, types })].flat().at(-1)?.rows ?? [];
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

export function postgresDialect(pool: PostgresPool): Dialect & HotPaths {
  // A pool with no listener ends the process when an idle connection drops.
  if (!guarded.has(pool)) pool.on('error', ignore);
  guarded.add(pool);
  return {
    name: 'PostgreSQL',
    Compiler: PostgresQueryCompiler,
    borrow: (timeout) => borrow(pool, timeout),
    isConflict: (error) => CONFLICTS.has((error as { code?: unknown }).code),
    now: sql`(extract(epoch from clock_timestamp()) * 1000)::float8`,
    onClash: (insert, key, columns) =>
      insert.onConflict((on) => on.columns(key as never).doUpdateSet(columns)),
    offered: (column) => sql`excluded.${sql.id(column)}`,
    findTable: (name) =>
      `select 1 from pg_class where relname = ${literal(name)} and pg_table_is_visible(oid)`,
    migrationLock: (prefix) => ({
      take: `select 1 as taken from pg_advisory_xact_lock(hashtext('visitcron'), hashtext(${literal(prefix)}))`,
      free: [],
    }),
    migrations,
    advanceJobs,
    save,
    handOver: postgresHandOver,
  };
}
