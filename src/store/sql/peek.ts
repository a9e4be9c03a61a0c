import type { Backend } from './hot-paths.js';
import { type DatabaseOptions, openDatabase } from './open-database.js';

/** The zone that the site last ran in. Connecting as a member would create or upgrade the tables. */
export async function storedZone(
  backend: Backend,
  options: DatabaseOptions,
): Promise<string | undefined> {
  const { dialect, database } = await openDatabase(backend, options);
  if (!(await dialect.hasTables((statement) => database.query(statement)))) return undefined;
  const setting = database.sql.selectFrom('settings').select('json').where('id', '=', 'timezone');
  const [row] = await database.query(setting);
  return row && JSON.parse(row.json);
}
