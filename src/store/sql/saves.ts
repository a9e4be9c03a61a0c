import { sql as raw } from 'kysely';
import type { Fence, RunKey, RunSaves, Save } from '../contract.js';
import { keyOf, runOf, sizeOf } from '../saves.js';
import type { Database, Transaction } from './database.js';
import type { HotPaths, SaveCall } from './hot-paths.js';
import { countUntilRepeat, sharedWrites } from './shared-writes.js';
import { perStatement } from './statement-size.js';
import { Stage } from './tables.js';

/** Lets the saves of all runs in this process share a commit. Gives whether each was accepted. */
export function saveBatcher(database: Database, { save = saveAll }: HotPaths) {
  const charactersOf = ({ saves }: SaveCall) => saves.reduce((sum, one) => sum + sizeOf(one), 0);
  return sharedWrites<SaveCall, boolean>(
    (calls) => {
      const [first = []] = perStatement(calls, charactersOf);
      // One statement cannot write a row twice.
      return countUntilRepeat(first, ({ run }) => keyOf(run));
    },
    (calls) => save(database, calls),
  );
}

function saveAll(database: Database, calls: readonly SaveCall[]): Promise<boolean[]> {
  return database.transaction(async (transaction) => {
    const accepted: boolean[] = [];
    for (const { run } of calls) accepted.push(await holds(transaction, run));
    const held = calls.filter((_, index) => accepted[index]);
    putSaves(database, transaction, held);
    return accepted;
  });
}

/** The row stays locked, so that nothing can end the run and miss the save that follows. */
async function holds({ sql, read }: Transaction, fence: Fence): Promise<boolean> {
  if (fence.of === 'job') {
    const job = sql.selectFrom('jobs').select(['version', 'removed']).where('id', '=', fence.jobId);
    const [row] = await read(job.forUpdate());
    return row?.version === fence.version && !row.removed;
  }
  const task = sql.selectFrom('tasks').select(['stage', 'owner', 'attempt']);
  const [row] = await read(task.where('id', '=', fence.id).forUpdate());
  return row?.stage === Stage.running && row.owner === fence.owner && row.attempt === fence.attempt;
}

export function putSaves(database: Database, { writeAll }: Transaction, all: readonly RunSaves[]) {
  const rows = all.flatMap(({ run, saves }) =>
    saves.map((save) => ({ ...save, run: keyOf(run), note: JSON.stringify(save.note) })),
  );
  writeAll(rows, (some) => database.upsert('saves', some, 'seq', 'note', 'value'), sizeOf);
}

export function dropSaves(
  { sql, write }: Transaction,
  of: RunKey['of'],
  ids: readonly string[],
): void {
  for (const keys of perStatement(ids.map((id) => keyOf({ of, id }))))
    write(sql.deleteFrom('saves').where('run', 'in', keys));
}

export async function listSaves(database: Database, run: RunKey, latest?: number): Promise<Save[]> {
  const { sql } = database;
  const ofRun = sql
    .selectFrom('saves')
    .select(['name', 'seq', 'note'])
    .where('run', '=', keyOf(run));
  let query = ofRun.select('value');
  if (latest !== undefined) {
    const steps = ofRun.select(raw<string>`''`.as('value')).where('seq', '>=', 0);
    const last = sql.selectFrom(steps.orderBy('seq', 'desc').limit(latest).as('steps')).selectAll();
    query = query.where('seq', '<', 0).unionAll(last);
  }
  const rows = await database.query(query.orderBy('seq'));
  return rows.map((row) => ({ ...row, note: JSON.parse(row.note) }));
}

export async function listSavedRuns(database: Database): Promise<RunKey[]> {
  const rows = await database.query(database.sql.selectFrom('saves').select('run').distinct());
  return rows.map(({ run }) => runOf(run));
}
