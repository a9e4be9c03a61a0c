import type { RunRecord } from '../../model/run.js';
import type { RunQuery } from '../contract.js';
import { isFailure } from '../retention.js';
import type { Database, Transaction } from './database.js';

/** The shared buckets are named as in `RETENTION`, and all sort before those of single jobs. */
export const jobBucket = (id: string) => `z${id}`;
/** A job's failures. Those in a shared bucket stay there, and trimming passes over them. */
export const failureBucket = (id: string) => `y${id}`;
export const taskBucket = (awaited: number | boolean) => (awaited ? 'awaited' : 'tasks');
export const REMOVED_BUCKET = 'removedJobs';

export function runRow(run: RunRecord, shelf: string) {
  return { shelf, id: run.id, job_id: run.jobId, status: run.status, json: JSON.stringify(run) };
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

export async function listRuns(database: Database, wanted: RunQuery): Promise<RunRecord[]> {
  const { id, jobId, status, limit, offset = 0 } = wanted;
  let query = database.sql.selectFrom('runs').select('json');
  if (id !== undefined) query = query.where('id', '=', id);
  if (status !== undefined) query = query.where('status', '=', status);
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
