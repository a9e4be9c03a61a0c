// The overview's list of the runs that are running or suspended.

import { currentRun, sleepsUntil } from '../../current-run.js';
import type { Run } from '../../index.js';
import type { PageContext } from '../context.js';
import { keyOf } from '../run-facts.js';
import { type Content, html } from '../ui/html.js';
import { table } from '../ui/table.js';
import { progressSummary, suspendedBadge } from './progress.js';
import { durationOf, resumptionOf, runName, statusBadge } from './run.js';

/** Of running runs, and again of suspended ones. */
const LISTED = 10;
/** History also has the suspensions of runs that have gone on since, so each needs a look-up. */
const LOOKED_UP = 30;

async function suspendedRuns({ cron, status }: PageContext): Promise<Run[]> {
  const latest = new Map<string, Run>();
  for (const run of await cron.runs({ status: 'suspended' })) {
    const key = JSON.stringify([run.jobId, run.id]);
    if (!latest.has(key)) latest.set(key, run);
  }
  const isAsleep = (run: Run) => Number(sleepsUntil(run, status.now) !== null);
  const likeliest = [...latest.values()].sort((a, b) => isAsleep(b) - isAsleep(a));
  const current = await Promise.all(
    likeliest.slice(0, LOOKED_UP).map(({ jobId, id }) => currentRun(cron, jobId, id)),
  );
  return current.filter((run): run is Run => run?.status === 'suspended').slice(0, LISTED);
}

export async function runsUnderWay(context: PageContext): Promise<Run[]> {
  const running = await context.cron.runs({ status: 'running', limit: LISTED });
  return [...running, ...(await suspendedRuns(context))];
}

export function underWay(context: PageContext, runs: Run[]): Content {
  const rows = runs.map((run) => ({
    key: keyOf(run),
    cells: [
      runName(run),
      suspendedBadge(run, context.status.now) || statusBadge(run),
      progressSummary(run) ?? 'Not reported',
      resumptionOf(context, run) || durationOf(context, run),
    ],
  }));
  if (rows.length === 0) return null;
  return html`<h2>Under way</h2>${table('Under way', ['Run', 'Status', 'Progress', 'Time'], rows)}`;
}
