import type { RunPolicy } from '../model/job.js';
import { messageOf } from '../model/problem.js';
import { type RunRecord, runRecord } from '../model/run.js';
import type { Task } from '../model/task.js';
import { DAY, HOUR } from '../schedule/civil.js';
import { parseDuration } from '../schedule/duration.js';
import type { AttemptResult, Claim, Outcome } from './source.js';

export const MAX_INTERRUPTIONS = 3;
const LONGEST_WAIT = 3650 * DAY;

/** The one retry rule, for jobs and tasks alike. */
export function outcomeOf(
  claim: Claim,
  policy: Omit<RunPolicy, 'priority'> & Pick<Task, 'fixedDelay'>,
  result: AttemptResult,
  now: number,
): Outcome {
  const { status, hasAdvanced = false } = result;
  let { failures } = claim;
  let interruptions = hasAdvanced ? 0 : claim.interruptions;
  let retryIn: number | null = null;
  const run = runRecord(claim, result, now);
  const crashed = status === 'interrupted';
  if (status === 'suspended') {
    run.resumesAt = Math.max(now, result.resumesAt ?? now);
    retryIn = run.resumesAt - now;
  } else if (crashed && policy.retryInterrupted) {
    if (++interruptions < MAX_INTERRUPTIONS) retryIn = 0;
    else {
      run.status = 'failed';
      run.error = `Interrupted ${interruptions} times in a row. ${result.error}`;
      interruptions = 0;
    }
  }
  if (run.status === 'failed' || run.status === 'timedOut') {
    const doublings = policy.fixedDelay ? 0 : failures;
    const wait = waitAskedFor(result, run);
    if (wait !== null && !result.advice?.usesRetry) {
      retryIn = Math.max(wait, shortestPutOff(claim.attempt));
      run.putOff = true;
    } else if (failures++ < policy.retries && !result.advice?.isPermanent) {
      retryIn = Math.max(wait ?? 0, doubled(policy.retryDelay, doublings, HOUR));
    }
  }
  if (retryIn !== null) run.willRetry = true;
  const mayHaveSaves =
    claim.attempt > 1 || result.steps !== undefined || !!result.mayHaveSavedOutput;
  const { thrown } = result;
  return { run, failures, interruptions, retryIn, crashed, hasAdvanced, mayHaveSaves, thrown };
}

/** A wait that is no duration makes an ordinary failure, whose error says so. */
function waitAskedFor({ advice }: AttemptResult, run: RunRecord): number | null {
  if (!advice || advice.isPermanent !== undefined) return null;
  try {
    return Math.min(parseDuration(advice.wait, 'wait of RetryLater'), LONGEST_WAIT);
  } catch (error) {
    run.error = messageOf(error);
    return null;
  }
}

/** A handler that asks for no wait, time after time, would otherwise be called in a busy loop. */
function shortestPutOff(attempt: number): number {
  return Math.min(50 * (attempt - 1), 1000);
}

/** How long a job waits once it has taken this many processes down in a row. */
export function restAfterCrashes(crashes: number): number {
  return crashes < MAX_INTERRUPTIONS ? 0 : doubled(60_000, crashes - MAX_INTERRUPTIONS, DAY);
}

function doubled(first: number, doublings: number, most: number): number {
  return Math.max(first, Math.min(first * 2 ** Math.min(doublings, 40), most));
}
