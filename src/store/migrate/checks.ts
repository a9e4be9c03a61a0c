import type { Connection } from '../contract.js';
import { isAlive } from '../member.js';
import { type Contents, matchRuns, matchTasks, same } from './contents.js';

/** Starts the member id of a migration, so that one which was killed does not hold up the next. */
export const MIGRATOR = 'migrate.';

export async function livingMembers(connection: Connection): Promise<Set<string>> {
  const others = (await connection.members()).filter(({ id }) => !id.startsWith(MIGRATOR));
  return new Set(others.filter(isAlive).map(({ id }) => id));
}

export function runInProgress({ jobs, claims }: Contents, living: Set<string>): string | undefined {
  const job = [...jobs.values()].find(({ progress }) => living.has(progress.owner ?? ''));
  const task = claims.find(({ owner }) => living.has(owner));
  return job ? `job "${job.id}"` : task && `task "${task.id}"`;
}

/** A job that the site merely registered may be overwritten; one that ran or was changed may not. */
export function jobChangedInTarget(source: Contents, target: Contents): string | undefined {
  for (const job of target.jobs.values()) {
    const original = source.jobs.get(job.id);
    const changed = (['override', 'toggle', 'made'] as const).some(
      (part) => job.setup[part] !== null && !same(job.setup[part], original?.setup[part]),
    );
    if (changed || (job.progress.run && !same(job.progress, original?.progress)))
      return `job "${job.id}"`;
  }
  return undefined;
}

/** Names the first thing of the source that the copy lacks or has wrong. Settings are not compared. */
export async function difference(source: Contents, copy: Contents): Promise<string | undefined> {
  for (const job of source.jobs.values())
    if (!same(job, copy.jobs.get(job.id))) return `job "${job.id}"`;
  for (const receipt of source.receipts)
    if (!copy.receipts.has(receipt)) return `receipt "${receipt}"`;
  const keys = new Map((await copy.connection.keys()).map((key) => [key.id, key]));
  if ((await source.connection.keys()).some((key) => !same(key, keys.get(key.id))))
    return 'a claimed key';
  for (const run of await source.connection.savedRuns())
    if (!same(await source.connection.saves(run), await copy.connection.saves(run)))
      return `the saved steps of "${run.id}"`;

  const { last, mismatch } = await matchTasks(source.connection, copy.connection);
  if (mismatch) return mismatch;
  const [missing] = await source.connection.tasks({ limit: 1, after: last });
  if (missing) return `task "${missing.id}"`;

  // No retention drops the newest run of a job, or the newest of all tasks.
  const newest = ({ runs }: Contents) => new Map(runs.map((run) => [run.jobId, run.id]));
  const kept = newest(copy);
  const lost = [...newest(source)].find(
    ([jobId, id]) => (jobId === null || source.jobs.has(jobId)) && kept.get(jobId) !== id,
  );
  return matchRuns(source.runs, copy.runs).mismatch ?? (lost && `run "${lost[1]}"`);
}
