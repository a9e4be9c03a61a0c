// What a command that starts runs hears of them, and of the store, meanwhile.
import { counted } from '../format.js';
import type { Cron, Problem, Run } from '../index.js';
import { runTable } from './listings.js';

/** A command lists this many runs that went well, and as many that did not. */
const MAX_LISTED = 100;
export const WENT_WELL = ['succeeded', 'skipped', 'suspended'] as const;
export const WENT_WRONG = ['failed', 'timedOut', 'interrupted', 'cancelled'] as const;

interface RunTally {
  failed: number;
  truncated: boolean;
  runs: Run[];
}

/** It stops listening to successes once it has enough, so that a long catch-up keeps its speed. */
export function watchRuns(cron: Cron): RunTally {
  const tally: RunTally = { failed: 0, truncated: false, runs: [] };
  let [good, bad] = [0, 0];
  const keep = (run: Run, count: number) => {
    if (count <= MAX_LISTED) tally.runs.push(run);
    else tally.truncated = true;
  };
  const onGood = (run: Run) => {
    keep(run, ++good);
    if (good > MAX_LISTED) for (const status of WENT_WELL) cron.off(status, onGood);
  };
  for (const status of WENT_WELL) cron.on(status, onGood);
  for (const status of WENT_WRONG) {
    cron.on(status, (run) => {
      keep(run, ++bad);
      if (status === 'failed' || status === 'timedOut') tally.failed++;
    });
  }
  return tally;
}

export function storeFaults(cron: Cron): Problem[] {
  const faults: Problem[] = [];
  cron.on('problem', (problem) => {
    if (problem.kind === 'store' && problem.level === 'error') faults.push(problem);
  });
  return faults;
}

export function tallyLines(
  { runs, failed, truncated }: RunTally,
  timezone: string,
  whenNone: string,
): string[] {
  if (runs.length === 0) return [whenNone];
  const more = 'More runs followed, which "visitcron log" shows';
  const total = `${truncated ? more : counted(runs.length, 'run')}; ${failed} failed.`;
  return [...runTable(runs, timezone), '', total];
}
