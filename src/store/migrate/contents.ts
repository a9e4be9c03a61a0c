import { isDeepStrictEqual } from 'node:util';
import type { RunRecord } from '../../model/run.js';
import type { Connection, JobRecord, Settings, TaskClaim } from '../contract.js';
import { taskPages } from '../task-pages.js';

/** Records in one read or write. Few, as each may hold a megabyte. */
export const PAGE = 200;

/** All of a store but its tasks, which may be too many to hold. */
export interface Contents {
  connection: Connection;
  settings: Settings;
  jobs: Map<string, Omit<JobRecord, 'version'>>;
  claims: TaskClaim[];
  receipts: Set<string>;
  /** Oldest first. */
  runs: RunRecord[];
}

export async function contentsOf(connection: Connection): Promise<Contents> {
  const { jobs: all, settings, claims } = await connection.poll(true);
  const jobs = new Map(all.map(({ version: _, ...job }) => [job.id, job]));
  const receipts = new Set(await connection.receipts());
  const runs = (await connection.runs({ limit: Infinity })).toReversed();
  return { connection, settings, jobs, claims, receipts, runs };
}

/** Equal as stores keep them: as JSON, in which a field that is undefined is absent. */
export function same(a: unknown, b: unknown): boolean {
  const kept = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
  return isDeepStrictEqual(a, b) || isDeepStrictEqual(kept(a), kept(b));
}

/** Walks the copy's tasks. They should be the first of the source's, in the same order. */
export async function matchTasks(source: Connection, copy: Connection) {
  let count = 0;
  let last: string | undefined;
  for await (const page of taskPages(copy)) {
    const originals = await source.tasks({ limit: page.length, after: last });
    const mismatch = page.find((task, index) => !same(task, originals[index]));
    if (mismatch) return { count, mismatch: `task "${mismatch.id}"` };
    count += page.length;
    last = page.at(-1)?.id;
  }
  return { count, last };
}

/**
 * The copy's runs should be among the source's, in the same order. Retention may have dropped some,
 * or some of their text. `reached` is how far into the source's they go.
 */
export function matchRuns(source: readonly RunRecord[], copy: readonly RunRecord[]) {
  const matches = (a: RunRecord, b: RunRecord) => {
    if (a.id !== b.id) return false;
    const error = b.error && a.error?.startsWith(b.error) ? b.error : a.error;
    const description = a.description.slice(0, b.description.length || undefined);
    const kept = { error, description, output: b.output && a.output, stack: b.stack && a.stack };
    return same({ ...a, ...kept }, b);
  };
  let reached = 0;
  for (const run of copy) {
    while (reached < source.length && !matches(source[reached] as RunRecord, run)) reached++;
    if (reached++ === source.length) return { reached, mismatch: `run "${run.id}"` };
  }
  return { reached };
}
