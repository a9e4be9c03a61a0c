import { Database } from './database.js';
import type { Backend } from './hot-paths.js';
import { Sessions } from './sessions.js';

export interface DatabaseOptions {
  prefix: string;
  schema: string | undefined;
  timeout: number;
}

/** Reaches the server and finds where the tables belong. It creates and changes nothing. */
export async function openDatabase(backend: Backend, { prefix, schema, timeout }: DatabaseOptions) {
  const sessions = new Sessions(backend, prefix, timeout);
  const dialect = await backend.dialect((query) => sessions.query(query), prefix, schema);
  return { dialect, database: new Database(dialect, sessions) };
}
