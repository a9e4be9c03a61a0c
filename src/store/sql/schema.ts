import type { Database, Transaction } from './database.js';
import { LIMIT_LOCK } from './tables.js';

/** Brings the tables up to date. When they are, it needs no lock and no right to create. */
export async function migrateSchema(database: Database): Promise<void> {
  const { dialect, prefix, sql } = database;
  const migrations = dialect.migrations(prefix);
  const versionIn = async (read: Transaction['read']) => {
    if ((await read(dialect.findTable(`${prefix}counters`))).length === 0) return 0;
    const [row] = await read(sql.selectFrom('counters').select('n').where('id', '=', 'schema'));
    refuseNewer(database, row?.n ?? 0);
    return row?.n ?? 0;
  };
  if ((await versionIn((query) => database.query(query))) === migrations.length) return;

  await database.transaction(async ({ read, write }) => {
    const { take, free } = dialect.migrationLock(prefix);
    const [lock] = await read(take);
    if (lock?.taken !== 1)
      throw new Error(`Another host is still migrating the tables ${prefix}*. Try again.`);
    const version = await versionIn(read);
    for (const step of migrations.slice(version).flat()) {
      if (typeof step === 'string') write(step);
      else if ((await read(step.unless)).length === 0) write(step.statement);
    }
    // Tables in use have these rows, and writing them again could deadlock with their users.
    if (version === 0) for (const insert of fixedRows(database)) write(insert);
    write(sql.updateTable('counters').set({ n: migrations.length }).where('id', '=', 'schema'));
    for (const statement of free) write(statement);
  });
}

/** An interrupted migration on MySQL may have left some of them. */
function fixedRows(database: Database) {
  const locks = Array.from({ length: LIMIT_LOCK + 1 }, (_, id) => ({ id }));
  const counters = (['schema', 'revision', 'forgotten'] as const).map((id) => ({ id, n: 0 }));
  return [database.upsert('locks', locks, 'id'), database.upsert('counters', counters, 'id')];
}

export function refuseNewer({ dialect, prefix }: Database, version: number): void {
  const known = dialect.migrations(prefix).length;
  if (version <= known) return;
  throw new Error(
    `The ${dialect.name} tables ${prefix}* have version ${version}, and this visitcron knows only up to ${known}. Upgrade visitcron on this host.`,
  );
}
