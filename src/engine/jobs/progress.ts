import type { JobSettings } from '../../model/job.js';
import {
  type RunFacts,
  type RunRecord,
  resultOf,
  runRecord,
  type Trigger,
} from '../../model/run.js';
import type { Schedule } from '../../schedule/types.js';
import type { JobProgress, OpenRun } from '../../store/job-state.js';
import { restAfterCrashes } from '../outcome.js';
import type { Outcome } from '../source.js';

// The transitions of a job's runs. They are pure: time is an argument.

/** With `catchUp: 'skip'`, a slot may be this late. */
const SKIP_AFTER_MS = 5 * 60_000;

/** What decides which slot a job runs next. */
export interface Rules {
  readonly id: string;
  readonly settings: JobSettings;
  readonly schedule: Schedule;
  /** The oldest of the newest `count` slots up to `now`, or `first` if there are no more than that. */
  oldestKept(first: number, count: number, now: number): number;
}

/** A job's next progress, and the runs to record with it. */
export interface Step {
  progress: JobProgress;
  runs: RunRecord[];
}

export function openRun(
  id: string,
  scheduledAt: number,
  dueAt: number,
  caughtUp: boolean,
  trigger: Trigger,
): OpenRun {
  return {
    id,
    scheduledAt,
    dueAt,
    caughtUp,
    trigger,
    attempt: 0,
    failures: 0,
    interruptions: 0,
    startedAt: 0,
  };
}

export function factsOf(jobId: string, run: OpenRun): RunFacts {
  const { id, scheduledAt, dueAt, startedAt, attempt, trigger, caughtUp } = run;
  return { id, jobId, scheduledAt, dueAt, startedAt, attempt, trigger, caughtUp, description: '' };
}

/** When the job's next attempt may start, if the job is enabled. */
export function dueAtOf(schedule: Schedule, progress: JobProgress): number {
  if (progress.run?.asked) return 0;
  const at = progress.run ? progress.run.scheduledAt : (schedule.next(progress.cursor) ?? Infinity);
  return Math.max(at, progress.restUntil ?? -Infinity);
}

/** Starts the next attempt of a job that is due, or passes over slots that its policy drops. */
export function claim(
  rules: Rules,
  before: JobProgress,
  owner: string,
  by: Trigger,
  now: number,
): Step {
  const runs: RunRecord[] = [];
  let { cursor, run } = before;
  if (run) run = { ...run, asked: undefined, trigger: run.trigger === 'manual' ? 'manual' : by };
  else {
    const { id, schedule, settings } = rules;
    const first = schedule.next(cursor) as number;
    const skip = (slot: number, error: string) => {
      const skipped = openRun(`${id}@${slot}`, slot, first, false, by);
      runs.push(runRecord(factsOf(id, skipped), resultOf('skipped', error), now));
    };
    if (settings.catchUp === 'all') {
      const { maxCatchUp } = settings;
      cursor = maxCatchUp === null ? first : rules.oldestKept(first, maxCatchUp, now);
      const dropped = cursor > first ? schedule.last(cursor - 1) : undefined;
      if (dropped) skip(dropped, `Slots up to this one were beyond maxCatchUp (${maxCatchUp})`);
      const behind = (schedule.next(cursor) ?? Infinity) <= now;
      run = openRun(`${id}@${cursor}`, cursor, cursor, behind, by);
    } else {
      cursor = Math.max(first, schedule.last(now) ?? first);
      if (settings.catchUp === 'skip' && now - cursor > SKIP_AFTER_MS) {
        skip(cursor, 'It was more than five minutes late');
        return { progress: { ...before, cursor }, runs };
      }
      run = openRun(`${id}@${cursor}`, cursor, first, cursor > first, by);
    }
  }
  run.attempt++;
  run.startedAt = now || 1;
  return {
    progress: progressOf(cursor, before.previousAt, owner, run, undefined, before.crashes),
    runs,
  };
}

/** Ends the open attempt. If it `overruns`, its code is still running, and its owner keeps the job. */
export function finish(before: JobProgress, outcome: Outcome, overruns: boolean): Step {
  const run = before.run as OpenRun;
  const { failures, interruptions, retryIn } = outcome;
  const again = retryIn !== null && !run.cancelling;
  const crashes = outcome.crashed ? (before.crashes ?? 0) + 1 : undefined;
  const rest = Math.max(again ? retryIn : 0, restAfterCrashes(crashes ?? 0));
  return {
    progress: progressOf(
      before.cursor,
      again || run.trigger === 'manual' ? before.previousAt : run.scheduledAt,
      overruns ? before.owner : undefined,
      again ? { ...run, failures, interruptions, startedAt: 0 } : undefined,
      rest > 0 ? outcome.run.endedAt + rest : undefined,
      crashes,
    ),
    runs: [outcome.run],
  };
}

/** Gives the job up with no attempt to record. One that was claimed but never began is undone. */
export function release({ owner: _, ...progress }: JobProgress): Step {
  const { run } = progress;
  if (!run?.startedAt) return { progress, runs: [] };
  const asked = run.trigger === 'manual' || undefined;
  const waiting = { ...run, attempt: run.attempt - 1, startedAt: 0, asked };
  return { progress: { ...progress, run: run.cancelling ? undefined : waiting }, runs: [] };
}

/** Gives every progress one shape, which keeps a backlog's loop monomorphic. */
function progressOf(
  cursor: number,
  previousAt: number | undefined,
  owner: string | undefined,
  run: OpenRun | undefined,
  restUntil: number | undefined,
  crashes: number | undefined,
): JobProgress {
  return { cursor, previousAt, owner, run, restUntil, crashes };
}
