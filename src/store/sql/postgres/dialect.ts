import { PostgresQueryCompiler, sql } from 'kysely';
import type { Dialect, Read } from '../dialect.js';
import type { HotPaths } from '../hot-paths.js';
import { chooseSchema } from '../placement.js';
import { advanceJobs } from './advance-jobs.js';
import { joinTransaction } from './app-transaction.js';
import { postgresHandOver } from './hand-over.js';
import { migrations } from './migrations.js';
import { nextTasks } from './next-tasks.js';
import { checkRights, revocations } from './privileges.js';
import { save } from './save.js';
import { quote, quoteName, valuesFor } from './values.js';

export const NAME = 'PostgreSQL';
const OLDEST_VERSION = 12;

interface ServerInfo {
  version: number;
  encoding: string;
  /** `session` if the app has set the `search_path` on this connection. */
  source: string;
  current: string | null;
  holders: string[] | null;
}

async function readServerInfo(read: Read, prefix: string): Promise<ServerInfo> {
  const [found] = await read<ServerInfo>(`
    with found as (
      select nspname, pg_table_is_visible(c.oid) as is_visible,
        has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select') as is_open
      from pg_class c join pg_namespace n on n.oid = relnamespace where relname = '${prefix}counters'
    )
    select current_setting('server_version_num')::integer / 10000 as version,
      current_setting('server_encoding') as encoding,
      (select source from pg_settings where name = 'search_path') as source,
      coalesce((select nspname from found where is_visible), current_schema()) as current,
      (select json_agg(nspname order by nspname) from found where is_open) as holders`);
  return found as ServerInfo;
}

export async function postgresDialect(
  read: Read,
  prefix: string,
  given: string | undefined,
): Promise<Dialect & HotPaths> {
  const { version, encoding, source, current, holders } = await readServerInfo(read, prefix);
  if (version < OLDEST_VERSION)
    throw new Error(
      `postgresStore needs PostgreSQL ${OLDEST_VERSION} or later, but the server is version ${version}.`,
    );
  const choose = (found: string[] | null) =>
    given ?? chooseSchema(prefix, { holders: found ?? [], current, mayVary: source === 'session' });
  const schema = choose(holders);
  const names = { schema, prefix, qualified: `${quoteName(schema)}.${prefix}` };
  const { qualified } = names;
  const values = valuesFor(encoding);
  return {
    name: NAME,
    ...names,
    Compiler: PostgresQueryCompiler,
    literal: values.literal,
    maxStatement: Infinity,
    now: sql`(extract(epoch from clock_timestamp()) * 1000)::float8`,
    insert: (table, rows) => values.insert(qualified + table, rows),
    onClash: (insert, key, columns) =>
      insert.onConflict((on) => on.columns(key as never).doUpdateSet(columns)),
    offered: (column) => sql`excluded.${sql.id(column)}`,
    nextTasks: nextTasks(qualified),
    deleteFromInbox: (seqs) => `delete from ${qualified}inbox where seq in (${seqs.join()})`,
    join: (transaction) => joinTransaction(transaction, qualified, values),
    async hasTables(readNow) {
      const found = await readNow(
        `select from pg_class c join pg_namespace n on n.oid = relnamespace
          where relname = '${prefix}counters' and nspname = ${quote(schema)}`,
      );
      if (found.length === 0) choose((await readServerInfo(readNow, prefix)).holders);
      return found.length > 0;
    },
    migrationLock: {
      take: `select 1 as taken from pg_advisory_xact_lock(hashtext('visitcron'), hashtext('${prefix}'))`,
      free: [],
    },
    migrations: migrations(names),
    revocations: (readNow) => revocations(readNow, names),
    checkRights: (readNow) => checkRights(readNow, names),
    advanceJobs,
    save,
    handOver: (database, member) => postgresHandOver(database, member, values),
  };
}
