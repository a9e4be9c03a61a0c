// For the command line and the admin page: the attempt that shows how far unfinished work has come.

import type { RunProgress } from './format.js';
import type { Cron, JobInfo, QueuedTask, Run } from './index.js';

/** The run's latest attempt, if that is running or suspended. With no `id`, the job's latest. */
export async function currentRun(cron: Cron, jobId: string | null, id?: string) {
  const [run] = await cron.runs({ jobId, id, limit: 1 });
  return run?.status === 'running' || run?.status === 'suspended' ? run : null;
}

export async function currentRunOfJob(cron: Cron, job: JobInfo): Promise<Run | null> {
  const { id, running, pendingRun } = job;
  const hasBegun = running || (pendingRun !== null && pendingRun.attempt > 1);
  return hasBegun ? currentRun(cron, id, pendingRun?.id) : null;
}

export async function currentRunOfTask(cron: Cron, task: QueuedTask): Promise<Run | null> {
  return task.state === 'running' || task.suspendedBy ? currentRun(cron, null, task.id) : null;
}

/** A long sleep can outlast its attempt's entry in the history, but the task keeps the progress. */
export function progressOfTask(task: QueuedTask, current: Run | null): RunProgress | null {
  const { id, progress, suspendedBy } = task;
  return current ?? (suspendedBy && { id, jobId: null, progress, steps: [], stepsDone: 0 });
}

/** The end of the sleep that a run or a task is in. Nothing can start it before then. */
export function sleepsUntil(work: Run | QueuedTask | null, now: Date): Date | null {
  if (work?.suspendedBy !== 'sleep') return null;
  const until = 'resumesAt' in work ? work.resumesAt : work.runAt;
  return until && until > now ? until : null;
}
