import { Database } from './database.js';
import type { Backend } from './hot-paths.js';
import { Sessions } from './sessions.js';

/** The zone that the site last ran in. Connecting as a member would create or upgrade the tables. */
export async function storedZone(
  backend: Backend,
  { prefix, schema, timeout }: { prefix: string; schema: string | undefined; timeout: number },
): Promise<string | undefined> {
  const sessions = new Sessions(backend, prefix, timeout);
  const dialect = await backend.dialect((query) => sessions.query(query), prefix, schema);
  const database = new Database(dialect, sessions);
  if (!(await dialect.hasTables((statement) => database.query(statement)))) return undefined;
  const setting = database.sql.selectFrom('settings').select('json').where('id', '=', 'timezone');
  const [row] = await database.query(setting);
  return row && JSON.parse(row.json);
}
