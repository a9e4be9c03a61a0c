import { type Expression, sql as raw } from 'kysely';
import { FAILURES } from '../../model/run.js';
import { jobQuota, RETENTION } from '../retention.js';
import type { Database } from './database.js';
import { failureBucket, jobBucket, REMOVED_BUCKET } from './history.js';
import { perStatement } from './statement-size.js';

const RECORDS_BETWEEN_TRIMS = { tasks: 750, jobs: 400, failures: 400 };
/** A member that has missed more removals than this reads all jobs afresh. */
const REMOVALS_KEPT = 1000;

/** Deletes the runs that are beyond what `RETENTION` keeps, and the rows of long-removed jobs. */
export class Trimmer {
  /** The first record already leads to a trim: a process may not live to write many. */
  private readonly untilNext = { tasks: 1, jobs: 1, failures: 1 };
  /** The `seq` at which each bucket of tasks was last cut. Starting there skips deleted rows. */
  private readonly cuts = { tasks: 0, awaited: 0 };

  constructor(private readonly database: Database) {}

  /** Counts records that were just written, and the failures among them. Trims from time to time. */
  async wrote(kind: 'tasks' | 'jobs', records: number, failures: number): Promise<void> {
    // The write before it has succeeded, and the next trim makes up for one that fails.
    if (this.isDue(kind, records))
      await (kind === 'tasks' ? this.trimTasks() : this.trimJobs()).catch(() => {});
    if (this.isDue('failures', failures)) await this.trimFailures().catch(() => {});
  }

  private isDue(kind: keyof typeof RECORDS_BETWEEN_TRIMS, records: number): boolean {
    this.untilNext[kind] -= records;
    if (this.untilNext[kind] > 0) return false;
    this.untilNext[kind] = RECORDS_BETWEEN_TRIMS[kind];
    return true;
  }

  private async trimTasks(): Promise<void> {
    for (const bucket of ['tasks', 'awaited'] as const)
      this.cuts[bucket] = await this.cut(bucket, this.cuts[bucket]);
  }

  private async trimJobs(): Promise<void> {
    await this.cut(REMOVED_BUCKET, 0);
    await this.trimJobBuckets(raw`shelf >= ${jobBucket('')}`, RETENTION.job);
    await this.forgetRemovals();
  }

  private async trimFailures(): Promise<void> {
    const { database } = this;
    const { sql } = database;
    for (const bucket of ['tasks', 'awaited', REMOVED_BUCKET] as const) {
      const failed = raw<boolean>`shelf = ${bucket} and status in (${raw.join(FAILURES)})`;
      const newest = sql.selectFrom('runs').select('seq').where(failed).orderBy('seq', 'desc');
      const [last] = await database.query(newest.limit(1).offset(RETENTION[bucket]));
      if (last)
        await database.transaction(async ({ write }) =>
          write(sql.deleteFrom('runs').where(failed).where('seq', '<=', last.seq)),
        );
    }
    const ofJobs = raw<boolean>`shelf >= ${failureBucket('')} and shelf < ${jobBucket('')}`;
    await this.trimJobBuckets(ofJobs, RETENTION.jobFailures);
  }

  /** Cuts each of these buckets of single jobs down to its share. */
  private async trimJobBuckets(range: Expression<boolean>, most: number): Promise<void> {
    const { database } = this;
    const { sql } = database;
    const ofJobs = sql.selectFrom('runs').where(range);
    const count = raw<number>`count(*)`.as('n');
    const buckets = await database.query(ofJobs.select(['shelf', count]).groupBy('shelf'));
    const quota = jobQuota(
      buckets.map(({ n }) => n),
      most,
    );
    const overfull = buckets.filter(({ n }) => n > quota).map(({ shelf }) => shelf);
    const age = raw<number>`row_number() over (partition by shelf order by seq desc)`.as('age');
    for (const some of perStatement(overfull)) {
      const aged = sql
        .selectFrom('runs')
        .select(['seq', age])
        .where('shelf', 'in', some)
        .as('aged');
      const old = await database.query(sql.selectFrom(aged).select('seq').where('age', '>', quota));
      const seqs = old.map(({ seq }) => seq);
      await database.transaction(async ({ writeAll }) =>
        writeAll(seqs, (portion) => sql.deleteFrom('runs').where('seq', 'in', portion)),
      );
    }
  }

  /** Deletes a bucket's surplus above the `seq` given, except failures. Gives where it has cut. */
  private cut(bucket: 'tasks' | 'awaited' | 'removedJobs', from: number): Promise<number> {
    return this.database.transaction(async ({ sql, read, write }) => {
      const above = raw<boolean>`shelf = ${bucket} and seq > ${from}`;
      const newest = sql.selectFrom('runs').select('seq').where(above).orderBy('seq', 'desc');
      const [last] = await read(newest.limit(1).offset(RETENTION[bucket]));
      const surplus = sql.deleteFrom('runs').where(above).where('status', 'not in', FAILURES);
      if (last) write(surplus.where('seq', '<=', last.seq));
      return last?.seq ?? from;
    });
  }

  private async forgetRemovals(): Promise<void> {
    const removals = this.database.sql
      .selectFrom('jobs')
      .select('version')
      .where('removed', '=', 1);
    const newest = removals.orderBy('version', 'desc');
    const [last] = await this.database.query(newest.limit(1).offset(REMOVALS_KEPT));
    if (!last) return;
    await this.database.transaction(async ({ sql, write }) => {
      const forgotten = sql.updateTable('counters').where('id', '=', 'forgotten');
      write(forgotten.set({ n: last.version }).where('n', '<', last.version));
      write(sql.deleteFrom('jobs').where('removed', '=', 1).where('version', '<=', last.version));
    });
  }
}
