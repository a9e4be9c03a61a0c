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
    for (const statement of migrations.slice(await versionIn(read)).flat()) write(statement);

    const locks = Array.from({ length: LIMIT_LOCK + 1 }, (_, id) => ({ id }));
    const counters = (['schema', 'revision', 'forgotten'] as const).map((id) => ({ id, n: 0 }));
    write(
      dialect.upsert(sql.insertInto('locks').values(locks), (offered) => ({ id: offered('id') })),
    );
    write(
      dialect.upsert(sql.insertInto('counters').values(counters), (offered) => ({
        id: offered('id'),
      })),
    );
    write(sql.updateTable('counters').set({ n: migrations.length }).where('id', '=', 'schema'));
    for (const statement of free) write(statement);
  });
}

export function refuseNewer({ dialect, prefix }: Database, version: number): void {
  const known = dialect.migrations(prefix).length;
  if (version <= known) return;
  throw new Error(
    `The ${dialect.name} tables ${prefix}* have version ${version}, and this visitcron knows only up to ${known}. Upgrade visitcron on this host.`,
  );
}
