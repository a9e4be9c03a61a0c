import type { Read } from '../dialect.js';
import { chooseSchema } from '../placement.js';

const SYNTAX_ERROR = 1064;
/** Room in a packet for what the driver puts before a statement. */
const PACKET_HEADER = 64;

interface Settings {
  version: string;
  packet: number;
  logsStatements: number;
  limitsRows: number;
  current: string | null;
}

/** Rejects, with the cause, if the store could not work on this server. */
export async function checkServer(read: Read) {
  const [settings] = await read<Settings>(
    `select version() as version, @@max_allowed_packet as packet, cast(database() as binary) as \`current\`,
      @@log_bin and @@sql_log_bin and @@binlog_format = 'STATEMENT' as logsStatements,
      @@sql_select_limit < 4294967295 as limitsRows limit 1`,
  );
  const { version, packet, logsStatements, limitsRows, current } = settings as Settings;
  await read('select 1 from (select 1) probe for update skip locked').catch((cause) => {
    if (cause?.errno !== SYNTAX_ERROR) throw cause;
    throw new Error(
      `mysqlStore claims tasks with SKIP LOCKED, which this server (${version}) lacks. It needs MySQL 8.0 or MariaDB 10.6, or later.`,
      { cause },
    );
  });
  if (logsStatements)
    throw new Error(
      'mysqlStore writes at the level READ COMMITTED, which InnoDB refuses while binlog_format is STATEMENT. Set binlog_format to MIXED or ROW.',
    );
  if (limitsRows)
    throw new Error(
      'mysqlStore needs connections with no sql_select_limit, which would hide jobs from it. Give it a pool of its own.',
    );
  return { maxStatement: packet - PACKET_HEADER, current };
}

/** The databases in which this user sees tables with the prefix. */
export async function findHolders(read: Read, prefix: string): Promise<string[]> {
  const rows = await read<{ name: string }>(
    `select cast(table_schema as binary) as name from information_schema.tables where table_name = '${prefix}counters'`,
  );
  return rows.map(({ name }) => name).sort();
}

/**
 * The database in the pool's options wins over one that `USE` has chosen for a connection. Others
 * with the same prefix are then other sites', unless this connection leads to the only such tables.
 */
export function chooseDatabase(
  prefix: string,
  configured: string | undefined,
  current: string | null,
  holders: string[],
): string {
  if (!configured) return chooseSchema(prefix, { holders, current, mayVary: true });
  // A server that ignores the case of names gives them in lower case.
  const home = configured.toLowerCase() === current ? current : configured;
  const near = holders.filter((name) => name === home || name === current);
  return chooseSchema(prefix, { holders: near, current: home, mayVary: false });
}
