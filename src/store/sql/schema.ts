import type { Database, Transaction } from './database.js';
import type { Dialect } from './dialect.js';
import { LIMIT_LOCK } from './tables.js';

/** Brings the tables up to date. When they are, it needs no lock and no right to create. */
export async function migrateSchema(database: Database): Promise<void> {
  const { dialect, sql } = database;
  const { migrations, migrationLock } = dialect;
  const query: Transaction['read'] = (statement) => database.query(statement);
  const versionIn = async (read: Transaction['read']) => {
    if (!(await dialect.hasTables(read))) return 0;
    const [row] = await read(sql.selectFrom('counters').select('n').where('id', '=', 'schema'));
    refuseNewer(dialect, row?.n ?? 0);
    return row?.n ?? 0;
  };

  async function migrate(transaction: Transaction): Promise<void> {
    const { read, write } = transaction;
    const [lock] = await read(migrationLock.take);
    if (lock?.taken !== 1)
      throw new Error(`Another host is still migrating the ${locationOf(dialect)}. Try again.`);
    const version = await versionIn(read);
    for (const step of migrations.slice(version).flat()) {
      if (typeof step === 'string') write(step);
      else if (typeof step === 'function') await step(transaction);
      else if ((await read(step.unless)).length === 0) write(step.statement);
    }
    // Tables in use have these rows, and writing them again could deadlock with their users.
    if (version === 0) for (const insert of fixedRows(database)) write(insert);
    write(sql.updateTable('counters').set({ n: migrations.length }).where('id', '=', 'schema'));
    for (const statement of (await dialect.revocations?.(read)) ?? []) write(statement);
  }

  const isCurrent = (await versionIn(query)) === migrations.length;
  if (!isCurrent || (await dialect.revocations?.(query))?.length)
    await database.transaction(migrate, migrationLock.free);
  await dialect.checkRights?.(query);
}

/** An interrupted migration on MySQL may have left some of them. */
function fixedRows(database: Database) {
  const locks = Array.from({ length: LIMIT_LOCK + 1 }, (_, id) => ({ id }));
  const counters = (['schema', 'revision', 'forgotten'] as const).map((id) => ({ id, n: 0 }));
  return [database.upsert('locks', locks, 'id'), database.upsert('counters', counters, 'id')];
}

export const locationOf = ({ name, schema, prefix }: Dialect): string =>
  `${name} tables ${schema}.${prefix}*`;

export function refuseNewer(dialect: Dialect, version: number): void {
  const known = dialect.migrations.length;
  if (version <= known) return;
  throw new Error(
    `The ${locationOf(dialect)} have version ${version}, and this visitcron knows only up to ${known}. Upgrade visitcron on this host.`,
  );
}
