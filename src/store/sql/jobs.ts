import { sql as raw } from 'kysely';
import type { JobRecord, JobUpdate } from '../contract.js';
import type { Database } from './database.js';
import {
  dropRetries,
  failureBucket,
  insertRuns,
  jobBucket,
  jobRunRow,
  REMOVED_BUCKET,
} from './history.js';
import type { HotPaths } from './hot-paths.js';
import { dropSaves } from './saves.js';
import { sharedWrites } from './shared-writes.js';
import { perStatement } from './statement-size.js';

/** Keeps a shared transaction short, and so the wait of every other host. */
const UPDATES_PER_COMMIT = 100;

/** With no `version`, it wins whatever the job's is. */
type Write = Omit<JobUpdate, 'version'> & Partial<Pick<JobRecord, 'version' | 'lastRun'>>;

const json = (part: unknown) => (part === undefined ? null : JSON.stringify(part));

/** Writes to jobs commit one after another in any case, so overlapping calls share one commit. */
export function jobBatcher(database: Database, { advanceJobs }: HotPaths) {
  return sharedWrites<readonly JobUpdate[], (number | null)[]>(callsThatFit, async (calls) => {
    const all = calls.flat();
    const versions = await (advanceJobs?.(database, all) ?? updateJobs(database, all));
    return calls.map((updates) => versions.splice(0, updates.length));
  });
}

/** Counts the first calls, up to one that names a job again or would make too many updates. */
function callsThatFit(calls: readonly (readonly JobUpdate[])[]): number {
  const ids = new Set<string>();
  for (const [count, updates] of calls.entries()) {
    if (ids.size + updates.length > UPDATES_PER_COMMIT || updates.some(({ id }) => ids.has(id)))
      return count;
    for (const { id } of updates) ids.add(id);
  }
  return calls.length;
}

/**
 * The revision keeps up with the server's clock, in microseconds. A failover that loses commits
 * would otherwise give their versions out again, and a host that had seen one would overwrite
 * whatever now has it.
 */
export function raiseRevision({ sql, dialect }: Database) {
  return sql
    .updateTable('counters')
    .set({ n: raw<number>`greatest(n + 1, floor(${dialect.now} * 1000))` })
    .where('id', '=', 'revision');
}

/**
 * Raising the revision locks its row until the commit. So the versions read next cannot change,
 * and revisions become visible in order, which lets a poll ask only for what is above its last.
 */
export function updateJobs(database: Database, updates: readonly Write[]) {
  return database.transaction(async (transaction) => {
    const { sql, read, write } = transaction;
    write(raiseRevision(database));
    const revision = sql
      .selectFrom('counters')
      .select([raw<string | null>`null`.as('id'), 'n as version', raw<number>`0`.as('removed')])
      .where('id', '=', 'revision');
    const versions = new Map<string | null, number>();
    for (const ids of perStatement(updates.map(({ id }) => id))) {
      const jobs = sql.selectFrom('jobs').select(['id', 'version', 'removed']);
      const rows = await read(revision.unionAll(jobs.where('id', 'in', ids)));
      for (const { id, version, removed } of rows) if (!removed) versions.set(id, version);
    }
    const version = versions.get(null) ?? 0;
    const wins = (update: Write) =>
      update.version === undefined || update.version === (versions.get(update.id) ?? 0);
    const winners = updates.filter(wins);

    const rows = winners.map(({ id, setup, progress, runs, remove, lastRun = runs?.at(-1) }) => ({
      id,
      version,
      removed: remove ? 1 : 0,
      setup: json(setup),
      progress: json(progress),
      last_run: json(lastRun),
    }));
    const columns = ['version', 'removed', 'setup', 'progress', 'last_run'] as const;
    const sizeOf = (row: (typeof rows)[0]) =>
      (row.setup?.length ?? 0) + (row.last_run?.length ?? 0);
    transaction.writeAll(rows, (some) => database.upsert('jobs', some, ...columns), sizeOf);
    const history = winners.flatMap(({ id, runs = [] }) => runs.map((run) => jobRunRow(run, id)));
    await dropRetries(
      transaction,
      winners.flatMap(({ runs = [] }) => runs),
    );
    insertRuns(transaction, history);
    dropSaves(
      transaction,
      'job',
      winners.flatMap((update) => update.dropSaves ?? []),
    );
    for (const ids of perStatement(winners.filter(({ remove }) => remove).map(({ id }) => id))) {
      const emptied = { setup: null, progress: null, last_run: null };
      const buckets = [...ids.map(jobBucket), ...ids.map(failureBucket)];
      write(sql.updateTable('jobs').set(emptied).where('id', 'in', ids));
      write(sql.updateTable('runs').set({ shelf: REMOVED_BUCKET }).where('shelf', 'in', buckets));
    }
    return updates.map((update) => (wins(update) ? version : null));
  });
}
