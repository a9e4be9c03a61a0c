import type { Store } from './store/contract.js';
import type { MysqlPool, SqlStoreOptions } from './store/sql/options.js';
import { sqlStore } from './store/sql/store.js';

export type { MysqlPool, SqlStoreOptions };

/** Keeps state in MySQL or MariaDB, on the app's own pool, which it never closes. */
export function mysqlStore(
  pool: MysqlPool | { pool: MysqlPool },
  options: SqlStoreOptions = {},
): Store {
  // The pool of mysql2/promise wraps one that takes callbacks.
  const plain = (pool as { pool?: MysqlPool } | undefined)?.pool ?? (pool as MysqlPool);
  if (typeof plain?.getConnection !== 'function') {
    throw new TypeError(
      "mysqlStore needs a pool: pass what mysql2's createPool(...) gives, not a connection or an address.",
    );
  }
  // The mariadb package's pools have the same method, but their connections speak another API.
  if ('activeConnections' in plain || plain.getConnection.constructor.name === 'AsyncFunction') {
    throw new TypeError(
      "mysqlStore cannot use a pool from the mariadb package, or another that is not mysql2's. Pass what mysql2's createPool(...) gives, which also works with MariaDB.",
    );
  }
  return sqlStore('mysqlStore', options, async () => {
    const { mysqlBackend } = await import('./store/sql/mysql/backend.js');
    return mysqlBackend(plain);
  });
}
