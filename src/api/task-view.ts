import { summarizeAction } from '../actions/summary.js';
import { PRIORITIES } from '../definitions/field-table.js';
import { bodyOf } from '../engine/tasks/records.js';
import type { PriorityName } from '../model/inputs.js';
import type { Priority } from '../model/job.js';
import type { TaskRecord } from '../store/contract.js';
import type { QueuedTask } from './types.js';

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
