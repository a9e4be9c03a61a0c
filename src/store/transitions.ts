import type { RunRecord } from '../model/run.js';
import type { TaskEnd, TaskOrder, TaskRecord } from './contract.js';

// What each operation of the contract does to one task. A store finds the task, asks here, and
// writes the answer in the same atomic step.

export type Admission = 'added' | 'duplicate' | 'full';
export type Existing = Pick<TaskRecord, 'state' | 'overrun' | 'successor'>;

/**
 * The answer to an enqueue. `existing` is the task that has the same id, if there is one, and
 * `room` the queue's limit less its waiting and running tasks.
 */
export function admit(
  receiptIsKept: boolean,
  existing: Existing | undefined,
  room: number,
): Admission {
  const isOver =
    !existing || existing.state === 'failed' || (existing.overrun && !existing.successor);
  if (receiptIsKept || !isOver) return 'duplicate';
  return room > 0 ? 'added' : 'full';
}

/** False for an end or a save that comes late, from an attempt that has lost the task. */
export function isHeldBy(
  task: TaskRecord | undefined,
  { owner, attempt }: Pick<TaskEnd, 'owner' | 'attempt'>,
): boolean {
  return task?.state === 'running' && task.owner === owner && task.attempt === attempt;
}

/** An attempt as history gets it. One that was suspended as it was being cancelled will not go on. */
export function recordOf(run: RunRecord, cancelling = false): RunRecord {
  if (!cancelling || run.status !== 'suspended') return run;
  const { willRetry, resumesAt, suspendedBy, ...rest } = run;
  return { ...rest, status: 'cancelled', error: 'Cancelled' };
}

/** The task after an accepted end, or null if it is removed. A successor goes last. */
export function afterEnd(task: TaskRecord, { next }: TaskEnd): TaskRecord | null {
  const staysRunning = next?.state === 'running';
  if (task.successor && !staysRunning) return task.successor;
  if (next === null || (task.cancelling && !staysRunning)) return null;
  const given = Object.entries(next).filter(([, value]) => value !== undefined);
  const owner = staysRunning ? task.owner : null;
  const { overrun: _, ...kept } = task;
  return { ...kept, ...Object.fromEntries(given), owner, startedAt: 0 };
}

/** The group in which the task keeps later ones waiting, if any. */
export function heldGroup({ group, state, overrun }: TaskRecord): string | null {
  return state === 'failed' || overrun ? null : group;
}

/** The task after a retry or a cancel, or null if it is removed. One that had failed goes last. */
export function afterOrder(task: TaskRecord, { type }: TaskOrder): TaskRecord | null {
  const { successor: _, ...own } = task;
  if (type === 'cancel') return task.state === 'running' ? { ...own, cancelling: true } : null;
  if (task.state === 'running') return task;
  if (task.state === 'waiting') return { ...task, runAt: 0 };
  return { ...task, state: 'waiting', runAt: 0, failures: 0, interruptions: 0 };
}
