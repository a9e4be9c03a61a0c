import { type ActionSummary, summarizeAction } from '../actions/summary.js';
import { PRIORITIES } from '../definitions/policy.js';
import { bodyOf } from '../engine/tasks/records.js';
import type { PriorityName } from '../model/inputs.js';
import type { Priority } from '../model/job.js';
import type { TaskRecord, TaskState } from '../store/contract.js';

export interface QueuedTask {
  id: string;
  state: TaskState | 'spilled';
  description: string;
  action: ActionSummary;
  priority: PriorityName;
  group: string | null;
  /** Attempts started so far. */
  attempt: number;
  addedAt: Date;
  /** Null for as soon as possible. */
  runAt: Date | null;
  /** Of a failed task's last attempt, while history has it. */
  error: string | null;
}

export function priorityName(priority: Priority): PriorityName {
  return PRIORITIES[priority - 1] as PriorityName;
}

/** Arguments are left out, since they are the likeliest place for a secret. */
export function viewTask(task: TaskRecord, error: string | null = null): QueuedTask {
  const { action, description } = bodyOf(task);
  return {
    id: task.id,
    state: task.state,
    description,
    action: summarizeAction(action),
    priority: priorityName(task.priority),
    group: task.group,
    attempt: task.attempt,
    addedAt: new Date(task.addedAt),
    runAt: task.runAt > 0 ? new Date(task.runAt) : null,
    error,
  };
}
