import type { Engine } from '../engine/engine.js';
import type { RunRecord } from '../model/run.js';
import { DAY, MINUTE } from '../schedule/civil.js';
import { durationInWords } from '../schedule/duration.js';
import type { TaskRecord } from '../store/contract.js';

/** Work that has been due for longer than this is reported. */
export const OVERDUE_MS = 10 * MINUTE;

const MAX_RUNNING = 500;

export const MORE_TRIGGERS =
  'Point an uptime pinger at the beacon route, set timer: true if the process stays alive, or have a system cron call "visitcron run --due".';

export const roughly = (ms: number) => durationInWords(Math.round(ms / MINUTE) * MINUTE);

export function isPutOffTooLong({ putOff, attempt, endedAt, scheduledAt }: RunRecord): boolean {
  return !!putOff && attempt > 1 && endedAt - scheduledAt > DAY;
}

export function overrunAdvice(reason: string | null | undefined, subject: 'job' | 'task'): string {
  return `was told to stop (${reason}), but its code is still running, and holds the ${subject}. Have it heed its signal, or set isolate.`;
}

/** Why due work does not start. */
export interface Delay {
  /** How long work that has been due since this time could have been running. */
  of(dueAt: number): number;
  /** A sentence that names the cause, and what to do. */
  cause: string;
  /** The tasks that are marked as running. */
  openTasks: TaskRecord[];
  /** Whether a claim's process has died. The claim is then due since it was made. */
  isDead(owner: string | null | undefined): boolean;
}

/** No time counts while the site is paused or its store is down, as those are reported themselves. */
export async function measureDelay(engine: Engine, runningTasks: number): Promise<Delay> {
  const { store, slots, members, poller } = engine;
  const openTasks = runningTasks ? await store.tasks({ state: 'running', limit: MAX_RUNNING }) : [];
  const claims = [...slots.claimed].flatMap(({ id, record }) =>
    record?.progress.run?.startedAt ? { id, owner: record.progress.owner } : [],
  );
  const dead = new Set<string | null | undefined>();
  for (const owner of new Set([...openTasks, ...claims].map(({ owner }) => owner))) {
    if (owner && !(await members.isAlive(owner))) dead.add(owner);
  }
  const isDead: Delay['isDead'] = (owner) => dead.has(owner);
  const jobs = claims.filter(({ owner }) => !isDead(owner)).map(({ id }) => id);
  const cause = whyDelayed(
    engine,
    jobs,
    runningTasks - openTasks.filter(({ owner }) => isDead(owner)).length,
  );

  const { paused, resumedAt = -Infinity } = poller.settings;
  const now = paused || engine.storeProblem ? -Infinity : engine.now();
  return { of: (dueAt) => now - Math.max(dueAt, resumedAt), cause, openTasks, isDead };
}

function whyDelayed({ traits }: Engine, jobs: readonly string[], runningTasks: number): string {
  const { concurrency, executes } = traits.site;
  if (jobs.length + runningTasks >= concurrency) {
    const names = jobs.slice(0, 3).map((id) => `job "${id}"`);
    if (runningTasks > 0) names.push(runningTasks === 1 ? '1 task' : `${runningTasks} tasks`);
    return `The site is busy with ${names.join(', ')}, and runs ${concurrency} at a time. Raise concurrency, or shorten those runs.`;
  }
  return executes
    ? MORE_TRIGGERS
    : 'The site sets execute: false, so check that "visitcron work" is running.';
}
