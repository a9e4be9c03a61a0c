import { setImmediate } from 'node:timers/promises';
import { sql as raw } from 'kysely';
import { Batcher } from '../batcher.js';
import type { JobRecord, JobUpdate } from '../contract.js';
import type { Database } from './database.js';
import { insertRuns, jobBucket, REMOVED_BUCKET } from './history.js';
import type { Queries } from './queries.js';
import { perStatement } from './text.js';

/** A member that has missed more removals than this reads all jobs afresh. */
const REMOVALS_KEPT = 1000;

/** Keeps a shared transaction short, and so the wait of every other host. */
const UPDATES_PER_COMMIT = 100;

/** With no `version`, it wins whatever the job's is. */
type Write = Omit<JobUpdate, 'version'> & Partial<Pick<JobRecord, 'version' | 'lastRun'>>;

const json = (part: unknown) => (part === undefined ? null : JSON.stringify(part));

/** Writes to jobs commit one after another in any case, so overlapping calls share one commit. */
export function jobBatcher(database: Database): Batcher<readonly JobUpdate[], (number | null)[]> {
  return new Batcher({
    gather: setImmediate,
    size: callsThatFit,
    async write(calls) {
      const all = calls.flat();
      const versions = await (database.dialect.advanceJobs?.(database, all) ??
        updateJobs(database, all));
      return calls.map((updates) => versions.splice(0, updates.length));
    },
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
export function raiseRevision({ sql, now }: Queries) {
  return sql
    .updateTable('counters')
    .set({ n: raw<number>`greatest(n + 1, floor(${now} * 1000))` })
    .where('id', '=', 'revision');
}

/**
 * Raising the revision locks its row until the commit. So the versions read next cannot change,
 * and revisions become visible in order, which lets a poll ask only for what is above its last.
 */
export function updateJobs(
  database: Database,
  updates: readonly Write[],
): Promise<(number | null)[]> {
  return database.transaction(async (transaction) => {
    const { sql, read, write } = transaction;
    write(raiseRevision(database));
    const revision = sql
      .selectFrom('counters')
      .select([raw<string | null>`null`.as('id'), 'n as version', raw<number>`0`.as('removed')])
      .where('id', '=', 'revision');
    const versions = new Map<string | null, number>();
    for (const ids of perStatement(updates.map(({ id }) => id))) {
      const rows = await read(
        revision.unionAll(
          sql.selectFrom('jobs').select(['id', 'version', 'removed']).where('id', 'in', ids),
        ),
      );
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
    for (const batch of perStatement(
      rows,
      (row) => (row.setup?.length ?? 0) + (row.last_run?.length ?? 0),
    )) {
      write(
        database.dialect.upsert(sql.insertInto('jobs').values(batch), (offered) => {
          const part = (column: string) =>
            raw`coalesce(${offered(column)}, ${raw.ref(`jobs.${column}`)})`;
          return {
            version: offered('version'),
            removed: offered('removed'),
            setup: part('setup'),
            progress: part('progress'),
            last_run: part('last_run'),
          };
        }),
      );
    }
    insertRuns(
      transaction,
      winners.flatMap(({ id, runs = [] }) => runs.map((run) => ({ run, bucket: jobBucket(id) }))),
    );
    for (const ids of perStatement(winners.filter(({ remove }) => remove).map(({ id }) => id))) {
      const emptied = { setup: null, progress: null, last_run: null };
      const buckets = ids.map(jobBucket);
      write(sql.updateTable('jobs').set(emptied).where('id', 'in', ids));
      write(sql.updateTable('runs').set({ shelf: REMOVED_BUCKET }).where('shelf', 'in', buckets));
    }
    return updates.map((update) => (wins(update) ? version : null));
  });
}

export async function forgetRemovals(database: Database): Promise<void> {
  const [last] = await database.query(
    database.sql
      .selectFrom('jobs')
      .select('version')
      .where('removed', '=', 1)
      .orderBy('version', 'desc')
      .limit(1)
      .offset(REMOVALS_KEPT),
  );
  if (!last) return;
  await database.transaction(async ({ sql, write }) => {
    write(
      sql
        .updateTable('counters')
        .set({ n: last.version })
        .where('id', '=', 'forgotten')
        .where('n', '<', last.version),
    );
    write(sql.deleteFrom('jobs').where('removed', '=', 1).where('version', '<=', last.version));
  });
}
