// A job's open run: the one that is running, suspended or waiting for a retry. In this file,
// `current` is the job's running or suspended attempt, if it has one.

import type { JobInfo, Run } from '../index.js';

export const hasPendingRetry = ({ pendingRun }: JobInfo, current: Run | null) =>
  pendingRun !== null && pendingRun.attempt > 1 && current === null;

/** The id of the open run, unless it has been told to stop. */
export const openRunOf = (job: JobInfo, current: Run | null) =>
  job.pendingRun?.id ??
  (current?.status === 'running' && !current.cancelling ? current.id : undefined);

/** Every attempt at a slot has this run id. */
export const runIdOf = (jobId: string, slot: Date) => `${jobId}@${slot.getTime()}`;

/** The slot that a run id names. Null for a run that was asked for by hand. */
export function slotOf(runId = ''): Date | null {
  const time = /@(-?\d+)$/.exec(runId)?.[1];
  return time ? new Date(Number(time)) : null;
}

/** Whether the open run repeats one of the failed slots. */
export function isAtFailedSlot(job: JobInfo, current: Run | null): boolean {
  const slot = slotOf(openRunOf(job, current));
  const { failedSlots } = job;
  return !!slot && !!failedSlots && slot >= failedSlots.first && slot <= failedSlots.last;
}
