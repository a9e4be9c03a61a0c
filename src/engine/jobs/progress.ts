import type { JobSettings } from '../../model/job.js';
import {
  type RunFacts,
  type RunRecord,
  resultOf,
  runRecord,
  type Trigger,
} from '../../model/run.js';
import type { Schedule } from '../../schedule/types.js';
import type { JobRecord } from '../../store/contract.js';
import type { JobProgress, JobSetup, OpenRun } from '../../store/job-state.js';
import { recordOf } from '../../store/transitions.js';
import { restAfterCrashes } from '../outcome.js';
import type { Outcome } from '../source.js';
import { slotAfter, withoutSlot, withSlot } from './failed-slots.js';

// The transitions of a job's runs. They are pure: time is an argument.

/** With `catchUp: 'skip'`, a slot may be this late. */
const SKIP_AFTER_MS = 5 * 60_000;
/** A failure is part of every write of the job, so only the start of its text is kept there. */
const MAX_FAILURE = 500;

/** What decides which slot a job runs next. */
export interface SlotRules {
  readonly id: string;
  readonly record: JobRecord | null;
  readonly settings: JobSettings;
  readonly schedule: Schedule;
  /** The oldest of the newest `count` slots up to `now`, or `first` if there are no more than that. */
  oldestKept(first: number, count: number, now: number): number;
}

/** A job's next progress, and the runs to record with it. */
export interface NextState {
  progress: JobProgress;
  /** Only if its failed slots have changed. */
  setup?: JobSetup;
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

/** A run that an owner has asked for, of a slot that has been passed. It has that slot's own id. */
export function repeatOf(job: Pick<SlotRules, 'id' | 'record'>, slot: number): OpenRun {
  return { ...openRun(`${idAt(job, slot)}@${slot}`, slot, slot, true, 'manual'), repeat: true };
}

/** The job's id when it passed this slot. A run's id is an idempotency key, so a rename keeps it. */
export function idAt({ id, record }: Pick<SlotRules, 'id' | 'record'>, slot: number): string {
  return record?.setup.formerIds?.find(({ until }) => slot <= until)?.id ?? id;
}

export const hasFailed = (run: RunRecord | null) =>
  run?.status === 'failed' || run?.status === 'timedOut';

/** What is wrong with the job, until it succeeds or that is dismissed. */
export function failureOf({ progress, lastRun }: Pick<JobRecord, 'progress' | 'lastRun'>) {
  // What version 0.1.0 stored has no `failure`, so there the last run tells.
  if (progress.failure !== undefined) return progress.failure;
  return hasFailed(lastRun) ? (lastRun?.error ?? null) : null;
}

/** Its last run is recorded as cancelled, but the code has not settled. */
export function isStillCancelling({
  progress,
  lastRun,
}: Pick<JobRecord, 'progress' | 'lastRun'>): boolean {
  return !!progress.owner && !progress.run?.startedAt && lastRun?.status === 'cancelled';
}

export function lastSuccessOf(
  progress: JobProgress,
  lastRun: RunRecord | null,
): number | undefined {
  const { previousAt, succeededAt } = progress;
  if (succeededAt !== undefined) return succeededAt ?? undefined;
  // What version 0.1.0 stored has no `succeededAt`, and its last slot may have failed.
  const wentWrong = lastRun?.status !== 'succeeded' && lastRun?.scheduledAt === previousAt;
  return wentWrong ? undefined : previousAt;
}

export function factsOf(jobId: string, run: OpenRun): RunFacts {
  const { id, scheduledAt, dueAt, startedAt, attempt, trigger, caughtUp } = run;
  return { id, jobId, scheduledAt, dueAt, startedAt, attempt, trigger, caughtUp, description: '' };
}

/** When the job's next attempt may start, if the job is enabled. */
export function dueAtOf(schedule: Schedule, progress: JobProgress): number {
  if (progress.run?.asked) return 0;
  const { run, replay, cursor, restUntil = -Infinity } = progress;
  const at = run ? run.scheduledAt : replay ? 0 : (schedule.next(cursor) ?? Infinity);
  return Math.max(at, restUntil);
}

/** Starts the next attempt of a job that is due, or passes over slots that its policy drops. */
export function claim(
  rules: SlotRules,
  before: JobProgress,
  owner: string,
  by: Trigger,
  now: number,
): NextState {
  const runs: RunRecord[] = [];
  let { cursor, run, replay } = before;
  if (run) run = { ...run, asked: undefined, trigger: run.trigger === 'manual' ? 'manual' : by };
  else if (replay) {
    const failed = rules.record?.setup.failedSlots;
    const slot = slotAfter(failed, replay.after);
    if (slot > replay.upTo) return { progress: { ...before, replay: undefined }, runs };
    run = { ...repeatOf(rules, slot), replayed: true };
    replay = slotAfter(failed, slot) > replay.upTo ? undefined : { ...replay, after: slot };
  } else {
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
        return { progress: { ...before, cursor, skips: (before.skips ?? 0) + 1 }, runs };
      }
      run = openRun(`${id}@${cursor}`, cursor, first, cursor > first, by);
    }
  }
  run.attempt++;
  run.startedAt = now || 1;
  const progress = copyOf(before);
  progress.cursor = cursor;
  progress.owner = owner;
  progress.run = run;
  progress.restUntil = undefined;
  progress.replay = replay;
  return { progress, runs };
}

/** Ends the open attempt. If it `overruns`, its code is still running, and its owner keeps the job. */
export function finish(
  rules: SlotRules,
  record: JobRecord,
  outcome: Outcome,
  overruns: boolean,
): NextState {
  const { progress: before, setup } = record;
  const run = before.run as OpenRun;
  const { failures, interruptions, retryIn } = outcome;
  const { status, error, endedAt } = outcome.run;
  const again = retryIn !== null && !run.cancelling;
  const isSlot = run.trigger !== 'manual';
  const succeeded = status === 'succeeded';
  const isPutOff = again && !!outcome.run.putOff;
  const wentWrong = (hasFailed(outcome.run) && !isPutOff) || (status === 'interrupted' && !again);

  const progress = copyOf(before);
  const crashes = outcome.hasAdvanced ? 0 : (before.crashes ?? 0);
  progress.crashes = outcome.crashed ? crashes + 1 : undefined;
  const rest = Math.max(again ? retryIn : 0, restAfterCrashes(progress.crashes ?? 0));
  const isSuspended = again && status === 'suspended';
  progress.restUntil = rest > 0 || isSuspended ? endedAt + rest : undefined;
  const resumes = isSuspended || (status === 'interrupted' && !!outcome.run.steps) || undefined;
  const sleeps = outcome.run.suspendedBy === 'sleep' || undefined;
  progress.run = again
    ? { ...run, failures, interruptions, startedAt: 0, resumes, sleeps }
    : undefined;
  if (!overruns) progress.owner = undefined;
  if (isSlot) progress.skips = status === 'skipped' ? (before.skips ?? 0) + 1 : undefined;
  if (!again && isSlot) progress.previousAt = run.scheduledAt;
  const failedAt = typeof before.failure === 'string' ? before.failedAt : undefined;
  // Running an earlier slot again, with any result, does not replace the failure of a later one.
  const isEarlier = !!run.repeat && run.scheduledAt < (failedAt ?? -Infinity);
  if (isEarlier || !(wentWrong || succeeded)) progress.failure = failureOf(record);
  else if (wentWrong) {
    progress.failure = error?.slice(0, MAX_FAILURE) ?? '';
    progress.failedAt = isSlot || run.repeat ? run.scheduledAt : failedAt;
  } else progress.failure = progress.failedAt = undefined;

  const earlier = lastSuccessOf(before, record.lastRun);
  const isNewSuccess = succeeded && (isSlot || (run.repeat && run.scheduledAt > (earlier ?? 0)));
  const success = isNewSuccess ? run.scheduledAt : (earlier ?? null);
  progress.succeededAt = succeeded && success === progress.previousAt ? undefined : success;

  let failed = setup.failedSlots;
  if (succeeded && run.repeat) failed = withoutSlot(failed, run.scheduledAt);
  else if (wentWrong && !again && isSlot && rules.settings.catchUp === 'all') {
    failed = withSlot(failed, run.scheduledAt, earlier);
  }
  const changed = failed === setup.failedSlots ? undefined : { ...setup, failedSlots: failed };
  return { progress, setup: changed, runs: [recordOf(outcome.run, run.cancelling)] };
}

/** Gives the job up with no attempt to record. One that was claimed but never began is undone. */
export function release({ owner: _, ...progress }: JobProgress): NextState {
  const { run } = progress;
  if (!run?.startedAt) return { progress, runs: [] };
  const asked = run.trigger === 'manual' || undefined;
  const waiting = { ...run, attempt: run.attempt - 1, startedAt: 0, asked };
  return { progress: { ...progress, run: run.cancelling ? undefined : waiting }, runs: [] };
}

/** Gives every progress one shape, which keeps a backlog's loop monomorphic. */
function copyOf(progress: JobProgress): JobProgress {
  const { cursor, previousAt, owner, run, restUntil, crashes } = progress;
  const { succeededAt, failure, failedAt, skips, replay } = progress;
  return {
    cursor,
    previousAt,
    owner,
    run,
    restUntil,
    crashes,
    succeededAt,
    failure,
    failedAt,
    skips,
    replay,
  };
}
