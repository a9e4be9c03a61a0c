export interface SqlStoreOptions {
  /** Starts each table's name, so that sites can share a database. Default: `visitcron_`. */
  prefix?: string;
  /**
   * The schema of the tables, or on MySQL their database. It is created if need be.
   * Default: the one that the pool's connections use.
   */
  schema?: string;
  /** Milliseconds to wait for a connection or an answer before an operation fails. Default: 15000. */
  timeout?: number;
}

/** What `createPool` of `mysql2` gives. */
export interface MysqlPool {
  getConnection(callback: (error: Error | null, connection: unknown) => void): void;
}

/** A `Pool` of the `pg` package. */
export interface PostgresPool {
  readonly totalCount: number;
  connect(): Promise<unknown>;
  on(event: 'error', listener: () => void): unknown;
}
