import { MysqlQueryCompiler, sql } from 'kysely';
import type { Dialect, Read } from '../dialect.js';
import type { HotPaths } from '../hot-paths.js';
import { Stage } from '../tables.js';
import { joinTransaction } from './app-transaction.js';
import { literal, quoteName } from './client.js';
import { mysqlHandOver } from './hand-over.js';
import { findIn, migrations } from './migrations.js';
import { checkServer, chooseDatabase, findHolders } from './server.js';

export const NAME = 'MySQL';

/** `configured` is the database in the pool's options. */
export async function mysqlDialect(
  read: Read,
  prefix: string,
  given: string | undefined,
  configured: string | undefined,
): Promise<Dialect & HotPaths> {
  const { maxStatement, current } = await checkServer(read);
  const choose = async (readNow: Read) => {
    if (given !== undefined) return given;
    // The search opens every database that the user has, so it is left out where it can be.
    if (configured === current) return configured;
    return chooseDatabase(prefix, configured, current, await findHolders(readNow, prefix));
  };
  const schema = await choose(read);
  const names = { schema, prefix, qualified: `${quoteName(schema)}.${prefix}` };
  const { qualified } = names;
  // A lock's name is server-wide and at most 64 characters. Sharing one only makes a host wait,
  // which hosts must do that may disagree on the database.
  const name = `${prefix}.${given ?? configured ?? ''}`.slice(0, 64);
  const lock = `convert(${literal(name)} using utf8mb4)`;
  return {
    name: NAME,
    ...names,
    Compiler: MysqlQueryCompiler,
    literal,
    maxStatement,
    now: sql`(timestampdiff(microsecond, '1970-01-01', utc_timestamp(6)) div 1000)`,
    insert(table, rows) {
      const columns = Object.keys(rows[0] ?? {}).map(quoteName);
      const values = rows.map((row) => Object.values(row).map(literal).join());
      return `insert into ${qualified}${table} (${columns.join()}) values (${values.join('),(')})`;
    },
    onClash: (insert, _, columns) => insert.onDuplicateKeyUpdate(columns),
    offered: (column) => sql`values(${sql.id(column)})`,
    nextTasks: `select kind, min(run_at) as at from ${qualified}tasks force index (delays)
      where stage in (${Stage.ready}, ${Stage.delayed}) group by stage, kind`,
    // Only this form of delete takes a hint. A scan would wait for rows that are not committed yet.
    deleteFromInbox: (seqs) =>
      `delete ${qualified}inbox from ${qualified}inbox force index (primary) where seq in (${seqs.join()})`,
    join: (transaction) => joinTransaction(transaction, qualified),
    async hasTables(readNow) {
      const found = await readNow(findIn('tables', names, 'counters'));
      if (found.length === 0) await choose(readNow);
      return found.length > 0;
    },
    migrationLock: {
      take: `select get_lock(${lock}, 60) as taken`,
      free: [`do release_lock(${lock})`],
    },
    migrations: migrations(names),
    handOver: mysqlHandOver,
  };
}
