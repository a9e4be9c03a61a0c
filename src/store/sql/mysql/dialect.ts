import type { EventEmitter } from 'node:events';
import { promisify } from 'node:util';
import { MysqlQueryCompiler, sql } from 'kysely';
import { type Dialect, FROZEN_SECONDS, type Row, type Session } from '../dialect.js';
import type { HotPaths } from '../hot-paths.js';
import type { MysqlPool } from '../options.js';
import { decode, literal } from '../text.js';
import { mysqlHandOver } from './hand-over.js';
import { migrations } from './migrations.js';

interface Client extends EventEmitter {
  query(options: object, callback: (error: Error | null, rows: unknown) => void): void;
  release(): void;
  destroy(): void;
  stream?: { destroy(): void };
}

const NUMBERS = new Set(['TINY', 'SHORT', 'LONG', 'LONGLONG', 'DOUBLE', 'NEWDECIMAL']);

function typeCast(field: { type: string; string(encoding: string): string | null }) {
  const text = field.string('latin1');
  if (text === null) return null;
  return NUMBERS.has(field.type) ? Number(text) : decode(text);
}

/** These override whatever the app chose for its own queries. */
const PLAIN_ROWS = { typeCast, rowsAsArray: false, nestTables: false, namedPlaceholders: false };

/** Deadlock, and duplicate key. */
const CONFLICTS = new Set<unknown>([1213, 1062]);

const ignore = () => {};

async function borrow(pool: MysqlPool): Promise<Session> {
  const client = (await promisify(pool.getConnection).call(pool)) as Client;
  const query = promisify(client.query).bind(client);
  // The pool listens for a connection's first error only, and a dying one may raise two.
  if (!client.listeners('error').includes(ignore)) client.on('error', ignore);

  async function send(statements: readonly string[]): Promise<Row[]> {
    let rows: unknown;
    for (const statement of statements) rows = await query({ sql: statement, ...PLAIN_ROWS });
    return Array.isArray(rows) ? rows : [];
  }

  return {
    send,
    async transactionStatements() {
      // MySQL has no idle timeout for one transaction, so the session's is lowered and put back.
      const [settings] = await send([
        'select @@session.wait_timeout as seconds, @@session.autocommit as autocommit',
      ]);
      if (settings?.autocommit !== 1) {
        throw new Error(
          'mysqlStore needs connections with autocommit on. Give it a pool of its own.',
        );
      }
      const restore = `set session wait_timeout = ${literal(settings.seconds)}`;
      return {
        begin: [
          `set session wait_timeout = ${FROZEN_SECONDS}`,
          'set transaction isolation level read committed',
          'begin',
        ],
        commit: ['commit', restore],
        rollback: ['rollback', restore],
      };
    },
    release: () => client.release(),
    destroy() {
      client.destroy();
      // That only half-closes the socket, which a silent server would leave open for ever.
      client.stream?.destroy();
    },
  };
}

export function mysqlDialect(pool: MysqlPool): Dialect & HotPaths {
  return {
    name: 'MySQL',
    Compiler: MysqlQueryCompiler,
    borrow: () => borrow(pool),
    isConflict: (error) => CONFLICTS.has((error as { errno?: unknown }).errno),
    now: sql`(timestampdiff(microsecond, '1970-01-01', utc_timestamp(6)) div 1000)`,
    onClash: (insert, _, columns) => insert.onDuplicateKeyUpdate(columns),
    offered: (column) => sql`values(${sql.id(column)})`,
    findTable: (name) =>
      `select 1 from information_schema.tables where table_schema = database() and table_name = ${literal(name)}`,
    migrationLock(prefix) {
      // A name is server-wide and at most 64 characters. Sharing one only makes a host wait.
      const name = `left(concat(${literal(prefix)}, '.', database()), 64)`;
      return {
        take: `select get_lock(${name}, 60) as taken`,
        free: ['commit', `do release_lock(${name})`],
      };
    },
    migrations,
    handOver: mysqlHandOver,
  };
}
