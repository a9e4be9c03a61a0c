// Whether work is running or about to start, in which case its page keeps itself current.

import { MINUTE } from '../format.js';
import type { JobInfo, QueuedTask, QueueSummary, Status } from '../index.js';
import type { PageContext } from './context.js';

/** If a task has ended this recently, the queue is taken to be between two tasks. */
const JUST_NOW_MS = 10_000;
const TASKS_LOOKED_AT = 25;

export const startsSoon = ({ now, paused }: Status, at: Date | null) =>
  !paused && at !== null && at.getTime() - now.getTime() < MINUTE;

/** A slot that is yet to come does not count, or a frequent job's page would never rest. */
export function isJobBusy({ status }: PageContext, job: JobInfo): boolean {
  const { running, problem, pendingRun, nextRunAt } = job;
  if (running) return true;
  if (problem || !startsSoon(status, nextRunAt)) return false;
  return pendingRun !== null || (nextRunAt as Date) <= status.now;
}

/** When the rate of the task's handler allows the next start, if it is used up. */
export const heldUntilOf = (summaries: QueueSummary[], { action }: QueuedTask) =>
  summaries.find(({ handler }) => handler === action.handler)?.heldUntil ?? null;

export function isTaskBusy({ status }: PageContext, task: QueuedTask, heldUntil?: Date | null) {
  if (task.state !== 'waiting') return task.state === 'running';
  return [task.runAt, heldUntil].every((at) => startsSoon(status, at ?? status.now));
}

export async function isQueueBusy(context: PageContext, known?: QueueSummary[]): Promise<boolean> {
  const { cron, status, notice } = context;
  if (status.tasks.running > 0) return true;
  if (status.tasks.waiting === 0 || status.paused) return false;
  const first = await cron.tasks({ state: 'waiting', limit: TASKS_LOOKED_AT });
  const due = first.filter((task) => isTaskBusy(context, task));
  const summaries = due.length > 0 ? (known ?? (await context.health.queue())) : [];
  if (due.some((task) => isTaskBusy(context, task, heldUntilOf(summaries, task)))) return true;
  if (status.tasks.waiting <= first.length) return false;
  // A task that can start may be behind those that cannot.
  const [last] = await cron.runs({ jobId: null, limit: 1 });
  return notice !== '' || Number(status.now) - Number(last?.endedAt) < JUST_NOW_MS;
}
