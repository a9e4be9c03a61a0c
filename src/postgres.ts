import type { Store } from './store/contract.js';
import type { PostgresPool, SqlStoreOptions } from './store/sql/options.js';
import { sqlStore } from './store/sql/store.js';

export type { PostgresPool, SqlStoreOptions };

/** Keeps state in PostgreSQL, on the app's own pool, which it never closes. */
export function postgresStore(pool: PostgresPool, options: SqlStoreOptions = {}): Store {
  if (typeof pool?.connect !== 'function' || typeof pool.totalCount !== 'number') {
    throw new TypeError(
      'postgresStore needs a pool: pass new pg.Pool(...), not a client or an address.',
    );
  }
  return sqlStore('postgresStore', options, async () => {
    const { postgresBackend } = await import('./store/sql/postgres/backend.js');
    return postgresBackend(pool);
  });
}
