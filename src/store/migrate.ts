import { randomUUID } from 'node:crypto';
import { portions } from './batcher.js';
import type { Connection, Store } from './contract.js';
import * as checks from './migrate/checks.js';
import { contentsOf, matchRuns, matchTasks, PAGE, same } from './migrate/contents.js';
import { copySaves } from './saves.js';
import { taskPages } from './task-pages.js';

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

/** A last change to the source, made as `member` once the checks before the copy have passed. */
export type Prepare = (source: Connection, member: string) => Promise<void>;

/**
 * Copies all state to another store and checks the copy. The source is left as it is. After an
 * interruption, calling it again goes on from what the target has.
 */
export async function migrate(from: Store, to: Store, prepare?: Prepare): Promise<CopyReport> {
  const [me, meInTarget] = [checks.MIGRATOR + randomUUID(), checks.MIGRATOR + randomUUID()];
  const source = await from.connect({ id: me });
  let target: Connection | undefined;
  try {
    target = await to.connect({ id: meInTarget });
    if ((await target.members()).some(({ id }) => id === me))
      throw new Error(`The source and the target are the same store: ${source.location}.`);
    return await copy(source, target, () => prepare?.(source, me));
  } finally {
    // A membership that cannot be ended expires, and must not hide the cause of a failure.
    await Promise.allSettled([target?.close(), source.close()]);
  }
}

async function copy(from: Connection, to: Connection, prepare: () => unknown): Promise<CopyReport> {
  const [source, target] = [await contentsOf(from), await contentsOf(to)];
  const living = await checks.livingMembers(from);
  const running = checks.runInProgress(source, living);
  if (running)
    throw new Error(
      `A process is running ${running} from ${from.location}. Stop the site and its workers, then migrate again.`,
    );
  if ((await checks.livingMembers(to)).size > 0)
    throw new Error(`A process is using ${to.location}. Stop it, then migrate again.`);

  const refuse = (what: string | undefined) => {
    if (what === undefined) return;
    throw new Error(
      `${to.location} has state of its own: ${what} is not as in ${from.location}. Nothing was changed. Migrate into an empty store, such as a new folder or table prefix.`,
    );
  };
  // Settings are copied last, so a target with the source's seed is a finished copy. If it differs
  // now, one of the two has been used since.
  if (source.settings.seed !== undefined && source.settings.seed === target.settings.seed) {
    refuse(await checks.difference(source, target));
    if (!source.settings.paused !== !target.settings.paused) refuse('the pause');
  }
  const tasks = await matchTasks(from, to);
  const runs = matchRuns(source.runs, target.runs);
  refuse(checks.jobChangedInTarget(source, target) ?? tasks.mismatch ?? runs.mismatch);
  await prepare();

  const jobs = [...source.jobs.values()].filter((job) => !same(job, target.jobs.get(job.id)));
  const receipts = [...source.receipts].filter((receipt) => !target.receipts.has(receipt));
  for (const run of await from.savedRuns()) await copySaves(from, to, run);
  const { starts = {} } = await from.inspect(true);
  if (Object.keys(starts).length > 0) await to.restore({ starts });
  for (const page of pages(jobs)) await to.restore({ jobs: page });
  for (const page of pages(receipts)) await to.restore({ receipts: page });
  for (const page of pages(await from.keys())) await to.restore({ keys: page });
  for (const page of pages(source.runs.slice(runs.reached))) await to.restore({ runs: page });
  for await (const page of taskPages(from, { after: tasks.last })) {
    await to.restore({ tasks: page });
    tasks.count += page.length;
  }

  const [latest, copied] = [await contentsOf(from), await contentsOf(to)];
  const wrong = await checks.difference(latest, copied);
  if (wrong)
    throw new Error(
      `The copy in ${to.location} differs from ${from.location} in ${wrong}. Stop every process that uses either store, then migrate again.`,
    );
  await to.configure(latest.settings, true);
  const { settings } = await to.poll();
  if (!same(settings, { ...settings, ...latest.settings }))
    throw new Error(`${to.location} did not keep the settings. Migrate again.`);

  return {
    from: from.location,
    to: to.location,
    jobs: copied.jobs.size,
    tasks: tasks.count,
    receipts: copied.receipts.size,
    runs: copied.runs.length,
    sourceMembers: living.size,
  };
}

const pages = <T>(items: readonly T[]) => portions(items, { items: PAGE, characters: Infinity });
