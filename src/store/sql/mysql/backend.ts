import type { EventEmitter } from 'node:events';
import { promisify } from 'node:util';
import { FROZEN_SECONDS, type Row, type Session } from '../dialect.js';
import type { Backend } from '../hot-paths.js';
import type { MysqlPool } from '../options.js';
import { type Client, literal, query } from './client.js';
import { mysqlDialect, NAME } from './dialect.js';

/**
 * Deadlock, duplicate key, and a failed check on MySQL and on MariaDB. A migration meets that if
 * an older host adds a key just before the constraint that forbids it.
 */
const CONFLICTS = new Set<unknown>([1213, 1062, 3819, 4025]);

const ignore = () => {};

async function borrow(pool: MysqlPool): Promise<Session> {
  const client = (await promisify(pool.getConnection).call(pool)) as Client;
  // The pool listens for a connection's first error only, and a dying one may raise two.
  if (!client.listeners('error').includes(ignore)) client.on('error', ignore);

  async function send(statements: readonly string[]): Promise<Row[]> {
    let rows: Row[] = [];
    for (const statement of statements) rows = await query(client, statement);
    return rows;
  }

  return {
    send,
    async transactionStatements() {
      // MySQL has no idle timeout for one transaction, so the session's is lowered and put back.
      // So is sql_safe_updates, which refuses any update for which the optimizer prefers a scan.
      const [settings] = await send([
        'select @@session.wait_timeout as seconds, @@session.autocommit as autocommit, @@session.sql_safe_updates as safe',
      ]);
      if (settings?.autocommit !== 1) {
        throw new Error(
          'mysqlStore needs connections with autocommit on. Give it a pool of its own.',
        );
      }
      const restore = `set session wait_timeout = ${literal(settings.seconds)}, sql_safe_updates = ${literal(settings.safe)}`;
      return {
        begin: [
          `set session wait_timeout = ${FROZEN_SECONDS}, sql_safe_updates = 0`,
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

/** More of a pool of `mysql2`. */
interface WholePool extends MysqlPool, EventEmitter {
  constructor: new (options: { config: object }) => WholePool;
  config: { connectionConfig: object };
  _closed: boolean;
  end(callback: () => void): void;
}

async function openSpare(pool: WholePool): Promise<Session> {
  if (pool._closed) throw new Error('The pool has been ended');
  // A pool writes itself into this object, so the spare needs a copy.
  const own = pool.config.connectionConfig;
  const connectionConfig = Object.assign(Object.create(Object.getPrototypeOf(own)), own);
  const spare = new pool.constructor({ config: { connectionConfig, connectionLimit: 1 } });
  // The app may prepare each connection, as with `set role`.
  for (const listener of pool.listeners('connection'))
    spare.on('connection', listener as () => void);
  const session = await borrow(spare);
  // A connection that is only dropped would count as aborted in the server's log.
  return { ...session, release: () => spare.end(ignore) };
}

export function mysqlBackend(pool: MysqlPool): Backend {
  const { config } = pool as { config?: { connectionConfig?: { database?: string } } };
  return {
    name: NAME,
    borrow: () => borrow(pool),
    openSpare: () => openSpare(pool as WholePool),
    isConflict: (error) => CONFLICTS.has((error as { errno?: unknown }).errno),
    dialect: (read, prefix, schema) =>
      mysqlDialect(read, prefix, schema, config?.connectionConfig?.database),
  };
}
