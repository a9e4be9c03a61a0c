// Between a job's stored progress and the claim that a worker holds.

import { copyJson } from '../../model/json.js';
import type { JobRecord } from '../../store/contract.js';
import type { JobProgress, OpenRun } from '../../store/job-state.js';
import type { Claim, End } from '../source.js';
import type { JobEntry } from './entry.js';
import { successBefore } from './failed-slots.js';
import { factsOf, finish, lastSuccessOf, type NextState, openRun, release } from './progress.js';

/** Whether the claim's attempt is the one that this progress has open. */
export function isOpen(progress: JobProgress | undefined, claim: Claim): progress is JobProgress {
  const run = progress?.owner === claim.owner ? progress.run : undefined;
  return run?.id === claim.id && run.attempt === claim.attempt && run.startedAt > 0;
}

/** Null if the end comes from a former holder. */
export function afterEnd(entry: JobEntry, record: JobRecord, end: End<JobEntry>): NextState | null {
  const { progress } = record;
  const { type, claim, outcome } = end;
  if (type === 'release') return progress.owner === claim.owner ? release(progress) : null;
  return isOpen(progress, claim) ? finish(entry, record, outcome, type === 'overrun') : null;
}

/** A job has no open run while it is held only for code that overruns its last attempt. */
const NO_RUN: OpenRun = openRun('', 0, 0, false, 'api');

/** `ended` is the end that is written together with this claim, and is not in the entry yet. */
export function claimOf(
  entry: JobEntry,
  progress: JobProgress,
  ended?: NextState | null,
): Claim<JobEntry> {
  const { run = NO_RUN } = progress;
  const { setup, lastRun } = entry.record as JobRecord;
  const { args } = entry;
  let { previousAt } = progress;
  let previousSuccessAt = lastSuccessOf(progress, ended?.runs[0] ?? lastRun);
  if (run.repeat) {
    const slotBefore = (time: number) => entry.schedule.last(time - 1);
    const { failedSlots } = ended?.setup ?? setup;
    previousAt = slotBefore(run.scheduledAt);
    previousSuccessAt = failedSlots
      ? successBefore(failedSlots, run.scheduledAt, slotBefore)
      : previousAt && previousSuccessAt && Math.min(previousAt, previousSuccessAt);
  }
  return Object.assign(factsOf(entry.id, run), {
    owner: progress.owner as string,
    failures: run.failures,
    interruptions: run.interruptions,
    previousAt,
    previousSuccessAt,
    action: entry.action ?? { type: 'missing' as const, reason: 'Its definition is gone' },
    args: args === undefined ? args : copyJson(args, 'args', Infinity),
    group: null,
    stored: entry,
  });
}
