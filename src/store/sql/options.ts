export interface SqlStoreOptions {
  /** Starts each table's name, so that sites can share a database. Default: `visitcron_`. */
  prefix?: string;
  /** Milliseconds to wait for a connection or an answer before an operation fails. Default: 15000. */
  timeout?: number;
}
