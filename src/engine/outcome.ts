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
  let { failures, interruptions } = claim;
  let retryIn: number | null = null;
  const run = runRecord(claim, result, now);
  const crashed = result.status === 'interrupted';
  if (result.status === 'failed' || result.status === 'timedOut') {
    const doublings = policy.fixedDelay ? 0 : failures;
    if (failures < policy.retries) retryIn = doubled(policy.retryDelay, doublings, HOUR);
    failures++;
  } else if (crashed && policy.retryInterrupted) {
    if (++interruptions < MAX_INTERRUPTIONS) retryIn = 0;
    else {
      run.status = 'failed';
      run.error = `Interrupted ${interruptions} times, and not tried again. ${result.error}`;
    }
  }
  if (retryIn !== null) run.willRetry = true;
  return { run, failures, interruptions, retryIn, crashed, thrown: result.thrown };
}

/** How long a job waits once it has taken this many processes down in a row. */
export function restAfterCrashes(crashes: number): number {
  return crashes < MAX_INTERRUPTIONS ? 0 : doubled(60_000, crashes - MAX_INTERRUPTIONS, 24 * HOUR);
}

function doubled(first: number, doublings: number, most: number): number {
  return Math.max(first, Math.min(first * 2 ** Math.min(doublings, 40), most));
}
