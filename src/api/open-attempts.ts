import type { Engine } from '../engine/engine.js';
import { factsOf as jobFacts } from '../engine/jobs/progress.js';
import { runKeyOf } from '../engine/steps/host.js';
import { advanceOf } from '../engine/steps/saved-steps.js';
import { bodyOf, factsOf as taskFacts } from '../engine/tasks/records.js';
import {
  type Advance,
  attemptKey,
  RUNNING,
  type RunFacts,
  type RunRecord,
  runRecord,
} from '../model/run.js';
import { LISTED_STEPS } from '../model/step.js';
import type { MemberState } from '../store/contract.js';
import type { RunsQuery } from './types.js';

const MAX_RUNNING_TASKS = 10_000;

export interface OpenAttempt extends RunFacts {
  owner: string | null | undefined;
}

/** Those of all processes, latest first. */
export async function openAttempts(
  engine: Engine,
  { id, jobId }: RunsQuery,
): Promise<OpenAttempt[]> {
  const ofJobs = [...engine.slots.claimed].flatMap(({ id, record }) => {
    const { run, owner } = record?.progress ?? {};
    return run && (jobId === undefined || id === jobId) ? { ...jobFacts(id, run), owner } : [];
  });
  const query = { state: 'running', limit: MAX_RUNNING_TASKS } as const;
  const tasks = typeof jobId === 'string' ? [] : await engine.store.tasks(query);
  const ofTasks = tasks.map((task) => ({
    ...taskFacts(task, bodyOf(task), 'enqueue'),
    owner: task.owner,
  }));
  return [...ofJobs, ...ofTasks]
    .filter((run) => run.startedAt > 0 && (id === undefined || run.id === id))
    .sort((a, b) => b.startedAt - a.startedAt);
}

/**
 * Their records, with how far each has come. Another process tells that with each save, and each
 * time that it renews its lease.
 */
export async function withAdvances(engine: Engine, attempts: readonly OpenAttempt[]) {
  const { store, executor, me } = engine;
  const own = executor.advances();
  const others = attempts.some(({ owner }) => owner !== me) ? await store.members() : [];
  const told = new Map(others.flatMap(advancesOf));
  const records: RunRecord[] = [];
  for (const attempt of attempts) {
    const isOurs = attempt.owner === me;
    const live = (isOurs ? own : told).get(attemptKey(attempt));
    const isWhole = isOurs && (live?.steps || attempt.attempt === 1);
    const saved = isWhole ? {} : advanceOf(await store.saves(runKeyOf(attempt), LISTED_STEPS));
    const advance = isOurs ? { ...saved, ...live } : furtherOf(saved, live ?? {});
    records.push(runRecord(attempt, { ...RUNNING, ...advance }, 0));
  }
  return records;
}

function advancesOf({ activity }: MemberState): [string, Advance][] {
  return activity ? JSON.parse(activity) : [];
}

/** Either may be the newer. */
function furtherOf(saved: Advance, live: Advance): Advance {
  const rank = ({ steps, progress }: Advance) => [steps?.done ?? 0, progress?.done ?? 0] as const;
  const [a, b] = [rank(saved), rank(live)];
  const isSavedFurther = a[0] === b[0] ? a[1] > b[1] : a[0] > b[0];
  return isSavedFurther ? { ...live, ...saved } : { ...saved, ...live };
}
