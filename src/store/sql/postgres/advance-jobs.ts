import type { JobUpdate } from '../../contract.js';
import type { Database } from '../database.js';
import { jobRunRow } from '../history.js';
import { raiseRevision } from '../jobs.js';

/** Each update is a statement of its own, so more than these are quicker in bulk. */
const MOST_UPDATES = 16;

/**
 * The updates that runs make, in one round trip. The revision's lock is then never held while the
 * server waits for this process, whose event loop a job may be blocking.
 */
export function advanceJobs(
  database: Database,
  updates: readonly JobUpdate[],
): Promise<(number | null)[]> | null {
  const isRare = updates.some(
    ({ version, remove, dropSaves, runs }) =>
      version === 0 || remove || dropSaves !== undefined || runs?.some((run) => run.dropsRetry),
  );
  if (isRare || updates.length > MOST_UPDATES) return null;
  const { qualified: p, literal } = database.dialect;
  const revision = `(select n from ${p}counters where id = 'revision')`;

  const steps = updates.map(({ id, version, setup, progress, runs = [] }) => {
    const parts = Object.entries({ setup, progress, last_run: runs.at(-1) })
      .filter(([, part]) => part !== undefined)
      .map(([column, part]) => `, ${column} = ${literal(JSON.stringify(part))}`);
    // "+ 0" keeps the planner off the index of versions, which many jobs may share.
    const update = `update ${p}jobs set version = ${revision}${parts.join('')}
      where id = ${literal(id)} and version + 0 = ${literal(version)} and removed + 0 = 0`;
    if (runs.length === 0) return update;
    const rows = runs.map((run) => Object.values(jobRunRow(run, id)).map(literal).join());
    return `with won as (${update} returning 1)
      insert into ${p}runs (shelf, id, job_id, status, started_at, json)
      select * from (values (${rows.join('),(')})) given where exists (select from won)`;
  });

  const statements = [
    raiseRevision(database).compile().sql,
    ...steps,
    `select id, version from ${p}jobs where id in (${updates.map(({ id }) => literal(id)).join()}) and version + 0 = ${revision}`,
  ];
  return database
    .query<{ id: string; version: number }>(statements.join(';\n'))
    .then((winners) =>
      updates.map(({ id }) => winners.find((job) => job.id === id)?.version ?? null),
    );
}
