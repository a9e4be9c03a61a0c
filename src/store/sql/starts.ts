import type { Starts, TaskWant } from '../contract.js';
import type { Database, Transaction } from './database.js';

/** The wanted kinds that have a limit, in the one order in which their rows of `starts` are locked. */
export function limitedKinds({ kinds, limits = {} }: TaskWant): string[] {
  return Object.keys(limits)
    .filter((kind) => kinds.includes(kind))
    .sort();
}

export function putStarts(
  database: Database,
  { write }: Transaction,
  logs: Iterable<[kind: string, starts: Starts]>,
): void {
  const rows = Array.from(logs, ([id, starts]) => ({ id, json: JSON.stringify(starts) }));
  if (rows.length > 0) write(database.upsert('starts', rows, 'json'));
}

export async function listStarts(database: Database): Promise<Record<string, Starts>> {
  const rows = await database.query(database.sql.selectFrom('starts').selectAll());
  const logs = rows.map(({ id, json }) => [id, JSON.parse(json) as Starts] as const);
  return Object.fromEntries(logs.filter(([, starts]) => starts.length > 0));
}
