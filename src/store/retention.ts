import { FAILURES, type RunStatus } from '../model/run.js';

/**
 * History is kept in buckets: one for each job, one for tasks, one for awaited tasks, and one for
 * all jobs that were removed. Failures have room of their own, in which only later failures
 * take their place. A store trims from time to time, so it may hold up to about twice as many.
 */
export const RETENTION = {
  job: 500,
  /** A day's worth for a job that fails every minute. */
  jobFailures: 1500,
  /** All job buckets together. The fullest give way first, and none loses its newest run. */
  allJobs: 10_000,
  removedJobs: 1000,
  tasks: 1000,
  awaited: 2000,
};

export const isFailure = ({ status }: { status: RunStatus }) =>
  status !== 'succeeded' && FAILURES.includes(status);

/** How many runs each job may keep, given how many each has, and the most that one may. */
export function jobQuota(counts: readonly number[], most: number): number {
  const ascending = [...counts].sort((a, b) => a - b);
  let room = RETENTION.allJobs;
  for (const [index, count] of ascending.entries()) {
    const share = Math.min(most, Math.floor(room / (ascending.length - index)));
    if (count > share) return Math.max(1, share);
    room -= count;
  }
  return most;
}
