import type { RunPolicy } from '../model/job.js';
import type { RunStatus } from '../model/run.js';

export const MAX_INTERRUPTIONS = 3;
const HOUR = 3600_000;

/** How an attempt ended. */
export interface Ending {
  status: Exclude<RunStatus, 'running' | 'skipped'>;
  error: string | null;
  output: string;
  code: number | null;
}

interface Tally {
  failures: number;
  interruptions: number;
}

export interface Verdict extends Tally {
  ending: Ending;
  /** The wait before the next attempt, or null if this was the last. */
  retryIn: number | null;
}

export const DIED: Ending = {
  status: 'interrupted',
  error: 'Its process ended during the run',
  output: '',
  code: null,
};

/** The one retry rule, for jobs and tasks alike. */
export function judge(policy: Omit<RunPolicy, 'priority'>, tally: Tally, ending: Ending): Verdict {
  let { failures, interruptions } = tally;
  let retryIn: number | null = null;
  if (ending.status === 'failed' || ending.status === 'timedOut') {
    if (failures < policy.retries) retryIn = backOff(policy.retryDelay, failures, HOUR);
    failures++;
  } else if (ending.status === 'interrupted' && policy.retryInterrupted) {
    if (++interruptions < MAX_INTERRUPTIONS) retryIn = 0;
    else {
      const error = `Interrupted ${interruptions} times, and not tried again. ${ending.error}`;
      return { ending: { ...ending, status: 'failed', error }, failures, interruptions, retryIn };
    }
  }
  return { ending, failures, interruptions, retryIn };
}

/** How long a job waits once it has taken this many processes down in a row. */
export function restAfterCrashes(crashes: number): number {
  return crashes < MAX_INTERRUPTIONS ? 0 : backOff(60_000, crashes - MAX_INTERRUPTIONS, 24 * HOUR);
}

function backOff(first: number, doublings: number, most: number): number {
  return Math.max(first, Math.min(first * 2 ** Math.min(doublings, 40), most));
}
