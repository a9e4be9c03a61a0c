import type { Engine } from '../engine/engine.js';
import { isStillCancelling, factsOf as jobFacts } from '../engine/jobs/progress.js';
import { savedOutput } from '../engine/output/pieces.js';
import { runKeyOf } from '../engine/steps/contract.js';
import { advanceOf } from '../engine/steps/saved-steps.js';
import { bodyOf, factsOf as taskFacts } from '../engine/tasks/records.js';
import {
  type Advance,
  attemptKey,
  type Result,
  RUNNING,
  type RunFacts,
  type RunRecord,
  runRecord,
} from '../model/run.js';
import type { ShownRecord } from '../model/run-view.js';
import { LISTED_STEPS } from '../model/step.js';
import type { JobRecord, MemberState, RunQuery, TaskRecord } from '../store/contract.js';

const MAX_RUNNING_TASKS = 10_000;

export interface OpenAttempt extends RunFacts {
  owner: string | null | undefined;
  cancelling: boolean;
  /** Set if history has it as cancelled already, though its code has not settled. */
  recorded?: RunRecord;
}

/** The attempts whose code is running, in any process, latest first. */
export async function openAttempts(
  engine: Engine,
  { id, jobId, since = -Infinity, until = Infinity }: Partial<RunQuery>,
): Promise<OpenAttempt[]> {
  const jobs = [...engine.slots.claimed].filter((job) => jobId === undefined || job.id === jobId);
  const ofJobs = jobs.flatMap(({ record }) => (record ? attemptOfJob(record) : []));
  const query = { id, state: 'running', limit: MAX_RUNNING_TASKS } as const;
  const tasks = typeof jobId === 'string' ? [] : await engine.store.tasks(query);
  const ofTasks: OpenAttempt[] = [];
  for (const task of tasks) ofTasks.push(...(await attemptOfTask(engine, task)));
  return [...ofJobs, ...ofTasks]
    .filter((run) => (id ?? run.id) === run.id && run.startedAt >= since && run.startedAt <= until)
    .sort((a, b) => b.startedAt - a.startedAt);
}

function attemptOfJob(record: JobRecord): OpenAttempt[] {
  const { id, progress, lastRun } = record;
  const { run, owner } = progress;
  if (run?.startedAt) return [{ ...jobFacts(id, run), owner, cancelling: !!run.cancelling }];
  return lastRun && isStillCancelling(record) ? [lingering(lastRun, owner)] : [];
}

async function attemptOfTask({ store }: Engine, task: TaskRecord): Promise<OpenAttempt[]> {
  const { id, owner, cancelling, startedAt } = task;
  if (startedAt > 0) return [{ ...taskFacts(task, bodyOf(task), 'enqueue'), owner, cancelling }];
  const [last] = cancelling ? await store.runs({ id, jobId: null, limit: 1 }) : [];
  return last?.status === 'cancelled' ? [lingering(last, owner)] : [];
}

function lingering(recorded: RunRecord, owner: OpenAttempt['owner']): OpenAttempt {
  return { ...recorded, owner, cancelling: true, recorded };
}

/**
 * The attempts' records, with their output and progress. Another process reports progress with each
 * save, and each time that it renews its lease.
 */
export async function recordsOf(engine: Engine, attempts: readonly OpenAttempt[]) {
  const { store, executor, me } = engine;
  const own = new Map(Array.from(executor.active, (one) => [attemptKey(one.claim), one]));
  const others = attempts.some(({ owner }) => owner !== me) ? await store.members() : [];
  const told = new Map(others.flatMap(advancesOf));
  const savesOf = (attempt: OpenAttempt) => store.saves(runKeyOf(attempt), LISTED_STEPS);

  async function resultOf(attempt: OpenAttempt): Promise<Partial<Result>> {
    const key = attemptKey(attempt);
    if (attempt.owner !== me) {
      const saves = await savesOf(attempt);
      const advance = furtherOf(advanceOf(saves), told.get(key) ?? {});
      return { ...advance, ...savedOutput(saves, attempt.attempt) };
    }
    const { advance, output } = own.get(key) ?? {};
    const isWhole = advance?.steps || attempt.attempt === 1;
    return { ...(!isWhole && advanceOf(await savesOf(attempt))), ...advance, ...output };
  }

  const records: ShownRecord[] = [];
  for (const attempt of attempts) {
    const record =
      attempt.recorded ?? runRecord(attempt, { ...RUNNING, ...(await resultOf(attempt)) }, 0);
    records.push({ ...record, status: 'running', error: null, cancelling: attempt.cancelling });
  }
  return records;
}

function advancesOf({ activity }: MemberState): [string, Advance][] {
  return activity ? JSON.parse(activity) : [];
}

/** Joins a run's saved progress with what its process last reported. Either may be the newer. */
function furtherOf(saved: Advance, live: Advance): Advance {
  const rank = ({ steps, progress }: Advance) => [steps?.done ?? 0, progress?.done ?? 0] as const;
  const [a, b] = [rank(saved), rank(live)];
  const isSavedFurther = a[0] === b[0] ? a[1] > b[1] : a[0] > b[0];
  return isSavedFurther ? { ...live, ...saved } : { ...saved, ...live };
}
