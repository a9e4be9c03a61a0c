import { randomUUID } from 'node:crypto';
import { portions } from './batcher.js';
import type { Connection, Store } from './contract.js';
import {
  difference,
  jobChangedInTarget,
  livingMembers,
  MIGRATOR,
  runInProgress,
} from './migrate/checks.js';
import { matchRuns, matchTasks, PAGE, Reader, same } from './migrate/contents.js';

export interface CopyReport {
  from: string;
  to: string;
  /** What the target holds now. It may keep fewer runs than a source that had not trimmed yet. */
  jobs: number;
  tasks: number;
  receipts: number;
  runs: number;
  /** Processes that still use the source. Until they stop, a slot can run from both stores. */
  sourceMembers: number;
}

/** A last change to the source, made as `member` once nothing speaks against the copy. */
export type Prepare = (source: Connection, member: string) => Promise<void>;

/**
 * Copies all state to another store and checks the copy. The source is left as it is. After an
 * interruption, calling it again goes on from what the target has.
 */
export async function migrate(from: Store, to: Store, prepare?: Prepare): Promise<CopyReport> {
  const id = MIGRATOR + randomUUID();
  const source = await from.connect({ id: `${id}.from` });
  try {
    const target = await to.connect({ id: `${id}.to` });
    try {
      if ((await target.members()).some((member) => member.id === `${id}.from`)) {
        throw new Error(`The source and the target are the same store: ${source.location}.`);
      }
      return await copy(new Reader(source), new Reader(target), async () =>
        prepare?.(source, `${id}.from`),
      );
    } finally {
      // A membership that cannot be ended expires, and must not hide the cause of a failure.
      await target.close().catch(() => {});
    }
  } finally {
    await source.close().catch(() => {});
  }
}

async function copy(from: Reader, to: Reader, prepare: () => Promise<void>): Promise<CopyReport> {
  const locations = { from: from.connection.location, to: to.connection.location };
  const [source, target] = [await from.contents(), await to.contents()];
  const living = await livingMembers(from.connection);
  const running = runInProgress(source, living);
  if (running)
    throw new Error(
      `A process is running ${running} from ${locations.from}. Stop the site and its workers, then migrate again.`,
    );
  if ((await livingMembers(to.connection)).size > 0)
    throw new Error(`A process is using ${locations.to}. Stop it, then migrate again.`);

  const refuse = (what: string | undefined) => {
    if (what === undefined) return;
    throw new Error(
      `${locations.to} has state of its own: ${what} is not as in ${locations.from}. Nothing was changed. Migrate into an empty store, such as a new folder or table prefix.`,
    );
  };
  // Settings are copied last, so a target with the source's seed once was a whole copy.
  if (source.settings.seed !== undefined && source.settings.seed === target.settings.seed) {
    refuse(await difference(from, to, source, target));
    if (!source.settings.paused !== !target.settings.paused) refuse('the pause');
  }
  const tasks = await matchTasks(from, to);
  const runs = matchRuns(source.runs, target.runs);
  refuse(jobChangedInTarget(source, target) ?? tasks.mismatch ?? runs.mismatch);
  await prepare();

  const jobs = [...source.jobs.values()].filter((job) => !same(job, target.jobs.get(job.id)));
  const receipts = [...source.receipts].filter((receipt) => !target.receipts.has(receipt));
  for (const page of pages(jobs)) await to.connection.restore({ jobs: page });
  for (const page of pages(receipts)) await to.connection.restore({ receipts: page });
  for (const page of pages(source.runs.slice(runs.reached)))
    await to.connection.restore({ runs: page });
  for await (const page of from.taskPages(tasks.last)) {
    await to.connection.restore({ tasks: page });
    tasks.count += page.length;
  }

  const [latest, copied] = [await from.contents(), await to.contents()];
  const wrong = await difference(from, to, latest, copied);
  if (wrong)
    throw new Error(
      `The copy in ${locations.to} differs from ${locations.from} in ${wrong}. Stop every process that uses either store, then migrate again.`,
    );
  await to.connection.configure(latest.settings, true);
  const { settings } = await to.connection.poll();
  if (!same(settings, { ...settings, ...latest.settings }))
    throw new Error(`${locations.to} did not keep the settings. Migrate again.`);

  return {
    ...locations,
    jobs: copied.jobs.size,
    tasks: tasks.count,
    receipts: copied.receipts.size,
    runs: copied.runs.length,
    sourceMembers: living.size,
  };
}

const pages = <T>(items: readonly T[]) => portions(items, { items: PAGE, characters: Infinity });
