import type { RunStatus } from '../model/run.js';

/**
 * History is kept in buckets: one for each job, one for tasks, one for awaited tasks, and one for
 * all jobs that were removed. Failures have the same room again, in which only later failures
 * take their place. A store trims from time to time, so it may hold up to about twice as many.
 */
export const RETENTION = {
  job: 500,
  /** All job buckets together. The fullest give way first, and none loses its newest run. */
  allJobs: 10_000,
  removedJobs: 1000,
  tasks: 1000,
  awaited: 2000,
};

export const FAILURES: readonly RunStatus[] = ['failed', 'timedOut', 'interrupted'];

export const isFailure = ({ status }: { status: RunStatus }) =>
  status !== 'succeeded' && FAILURES.includes(status);

/** How many runs each job may keep, given how many each has. */
export function jobQuota(counts: readonly number[]): number {
  const ascending = [...counts].sort((a, b) => a - b);
  let room = RETENTION.allJobs;
  for (const [index, count] of ascending.entries()) {
    const share = Math.min(RETENTION.job, Math.floor(room / (ascending.length - index)));
    if (count > share) return Math.max(1, share);
    room -= count;
  }
  return RETENTION.job;
}
