import type { RunPolicy } from '../model/job.js';
import { runRecord } from '../model/run.js';
import type { Task } from '../model/task.js';
import type { AttemptResult, Claim, Outcome } from './source.js';

export const MAX_INTERRUPTIONS = 3;
const HOUR = 3600_000;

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
    const mayRetry = failures < policy.retries && !result.isPermanent;
    if (mayRetry) retryIn = doubled(policy.retryDelay, doublings, HOUR);
    failures++;
  }
  if (retryIn !== null) run.willRetry = true;
  const mayHaveSaves = claim.attempt > 1 || result.steps !== undefined;
  const { thrown } = result;
  return { run, failures, interruptions, retryIn, crashed, hasAdvanced, mayHaveSaves, thrown };
}

/** How long a job waits once it has taken this many processes down in a row. */
export function restAfterCrashes(crashes: number): number {
  return crashes < MAX_INTERRUPTIONS ? 0 : doubled(60_000, crashes - MAX_INTERRUPTIONS, 24 * HOUR);
}

function doubled(first: number, doublings: number, most: number): number {
  return Math.max(first, Math.min(first * 2 ** Math.min(doublings, 40), most));
}
