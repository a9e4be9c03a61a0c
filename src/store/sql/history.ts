import { sql as raw } from 'kysely';
import type { RunRecord } from '../../model/run.js';
import type { RunQuery } from '../contract.js';
import { jobQuota, RETENTION } from '../retention.js';
import type { Queries, Transaction } from './queries.js';
import { perStatement } from './text.js';

export interface BucketedRun {
  run: RunRecord;
  bucket: string;
}

/** The shared buckets are named as in `RETENTION`, and all sort before those of single jobs. */
export const jobBucket = (id: string) => `z${id}`;
export const taskBucket = (awaited: number | boolean) => (awaited ? 'awaited' : 'tasks');
export const REMOVED_BUCKET = 'removedJobs';

export function insertRuns({ sql, write }: Transaction, runs: readonly BucketedRun[]): void {
  const rows = runs.map(({ run, bucket }) => ({
    shelf: bucket,
    id: run.id,
    job_id: run.jobId,
    status: run.status,
    json: JSON.stringify(run),
  }));
  for (const batch of perStatement(rows, ({ json }) => json.length))
    write(sql.insertInto('runs').values(batch));
}

export async function listRuns(
  database: Queries,
  { id, jobId, status, limit, offset = 0 }: RunQuery,
): Promise<RunRecord[]> {
  let query = database.sql.selectFrom('runs').select('json');
  if (id !== undefined) query = query.where('id', '=', id);
  if (status !== undefined) query = query.where('status', '=', status);
  if (jobId === null) query = query.where('job_id', 'is', null);
  else if (jobId !== undefined)
    query = query
      .where('shelf', 'in', [jobBucket(jobId), REMOVED_BUCKET])
      .where('job_id', '=', jobId);
  const rows = await database.query(
    query.orderBy('seq', 'desc').limit(Math.min(limit, Number.MAX_SAFE_INTEGER)).offset(offset),
  );
  return rows.map(({ json }) => JSON.parse(json));
}

/**
 * Gives a function to call with the number of records just written, which runs `cleanUp` at the
 * first and then after each `every`: a process may not live to write many.
 */
export function everySoManyRecords(
  every: number,
  cleanUp: () => Promise<void>,
): (written: number) => Promise<void> {
  let untilNext = 1;
  return async (written) => {
    untilNext -= written;
    if (untilNext > 0) return;
    untilNext = every;
    // The write before it has succeeded, and the next call makes up for this one.
    await cleanUp().catch(() => {});
  };
}

/** Deletes the runs that are beyond what `RETENTION` keeps. */
export class Trimmer {
  /** Where each bucket of tasks was cut last. Starting there passes over the dead rows below. */
  private readonly cuts = { tasks: 0, awaited: 0 };

  constructor(private readonly database: Queries) {}

  async trimTasks(): Promise<void> {
    for (const bucket of ['tasks', 'awaited'] as const)
      this.cuts[bucket] = await this.cut(bucket, this.cuts[bucket]);
  }

  async trimJobs(): Promise<void> {
    const { database } = this;
    const runs = database.sql.selectFrom('runs');
    await this.cut(REMOVED_BUCKET, 0);
    const buckets = await database.query(
      runs
        .select(['shelf', raw<number>`count(*)`.as('n')])
        .where('shelf', '>=', jobBucket(''))
        .groupBy('shelf'),
    );
    const quota = jobQuota(buckets.map(({ n }) => n));
    for (const full of perStatement(
      buckets.filter(({ n }) => n > quota).map(({ shelf }) => shelf),
    )) {
      const aged = runs
        .select([
          'seq',
          raw<number>`row_number() over (partition by shelf order by seq desc)`.as('age'),
        ])
        .where('shelf', 'in', full);
      const old = await database.query(
        database.sql.selectFrom(aged.as('aged')).select('seq').where('age', '>', quota),
      );
      for (const seqs of perStatement(old.map(({ seq }) => seq)))
        await database.query(database.sql.deleteFrom('runs').where('seq', 'in', seqs));
    }
  }

  /** Deletes a bucket's surplus runs above the `seq` given, and gives the last `seq` deleted. */
  private cut(bucket: 'tasks' | 'awaited' | 'removedJobs', from: number): Promise<number> {
    return this.database.transaction(async ({ sql, read, write }) => {
      const above = raw<boolean>`shelf = ${bucket} and seq > ${from}`;
      const [last] = await read(
        sql
          .selectFrom('runs')
          .select('seq')
          .where(above)
          .orderBy('seq', 'desc')
          .limit(1)
          .offset(RETENTION[bucket]),
      );
      if (last) write(sql.deleteFrom('runs').where(above).where('seq', '<=', last.seq));
      return last?.seq ?? from;
    });
  }
}
