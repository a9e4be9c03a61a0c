import { sql as raw } from 'kysely';
import type { RunRecord } from '../../model/run.js';
import type { RunQuery } from '../contract.js';
import { isFailure } from '../retention.js';
import { withoutRetry } from '../transitions.js';
import type { Database, Transaction } from './database.js';
import { perStatement } from './statement-size.js';

// A run's bucket in history is its column `shelf`. The shared buckets are named as in `RETENTION`.
// Those of single jobs start with "y" or "z", so that each sort can be selected as a range.

export const jobBucket = (id: string) => `z${id}`;
/** A job's failures. Those in a shared bucket stay there, and trimming passes over them. */
export const failureBucket = (id: string) => `y${id}`;
export const taskBucket = (awaited: number | boolean) => (awaited ? 'awaited' : 'tasks');
export const REMOVED_BUCKET = 'removedJobs';

export function runRow(run: RunRecord, shelf: string) {
  const { id, jobId, status, startedAt } = run;
  return { shelf, id, job_id: jobId, status, started_at: startedAt, json: JSON.stringify(run) };
}

export const jobRunRow = (run: RunRecord, jobId: string) =>
  runRow(run, isFailure(run) ? failureBucket(jobId) : jobBucket(jobId));

export type RunRow = ReturnType<typeof runRow>;

export function insertRuns({ dialect, writeAll }: Transaction, rows: readonly RunRow[]): void {
  writeAll(
    rows,
    (some) => dialect.insert('runs', some),
    ({ json }) => json.length,
  );
}

/** Amends the attempts whose retries these records drop. Call it before they are inserted. */
export async function dropRetries({ sql, read, write }: Transaction, runs: readonly RunRecord[]) {
  for (const some of perStatement(runs.filter((run) => run.dropsRetry))) {
    const ids = some.map(({ id }) => id);
    const ofRuns = sql.selectFrom('runs').where('id', 'in', ids).groupBy(['id', 'job_id']);
    const lasts = ofRuns.select(raw<number>`max(seq)`.as('place')).as('lasts');
    const rows = sql.selectFrom(lasts).innerJoin('runs', 'seq', 'place').select(['seq', 'json']);
    for (const { seq, json } of await read(rows)) {
      const last: RunRecord = JSON.parse(json);
      const isDropped = some.some(({ id, jobId }) => id === last.id && jobId === last.jobId);
      if (!isDropped || !last.willRetry) continue;
      const amended = { json: JSON.stringify(withoutRetry(last)) };
      write(sql.updateTable('runs').set(amended).where('seq', '=', seq));
    }
  }
}

export async function listRuns(database: Database, wanted: RunQuery): Promise<RunRecord[]> {
  const { id, jobId, statuses, since, until, limit, offset = 0 } = wanted;
  let query = database.sql.selectFrom('runs').select('json');
  if (id !== undefined) query = query.where('id', '=', id);
  if (statuses !== undefined) query = query.where('status', 'in', statuses);
  if (since !== undefined) query = query.where('started_at', '>=', since);
  if (until !== undefined) query = query.where('started_at', '<=', until);
  if (jobId === null) query = query.where('job_id', 'is', null);
  else if (jobId !== undefined)
    query = query
      .where('shelf', 'in', [jobBucket(jobId), failureBucket(jobId), REMOVED_BUCKET])
      .where('job_id', '=', jobId);
  const rows = await database.query(
    query.orderBy('seq', 'desc').limit(Math.min(limit, Number.MAX_SAFE_INTEGER)).offset(offset),
  );
  return rows.map(({ json }) => JSON.parse(json));
}
