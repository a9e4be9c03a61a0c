import type { RunRecord } from '../model/run.js';
import type { Admission, TaskEnd, TaskOrder, TaskRecord } from './contract.js';

// What each operation of the contract does to one task. A store finds the task, asks here, and
// writes the answer in the same atomic step.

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

/**
 * What a debounced enqueue makes of the task with its id, which is waiting or running. One that has
 * not begun takes the new body and time. One that has gets a successor, which takes them in turn.
 */
export function debounced(existing: TaskRecord, task: TaskRecord, maxWait: number | null) {
  const joined = (first: TaskRecord): TaskRecord => {
    const latest = Math.min(task.runAt, first.addedAt + (maxWait ?? Infinity));
    // Its quiet time has passed, and only a busy queue has kept it from starting.
    const runAt = first.runAt <= task.addedAt ? first.runAt : latest;
    const { priority, group, addedAt } = first;
    return { ...task, priority, group, addedAt, runAt, awaited: first.awaited || task.awaited };
  };
  const { attempt, successor } = existing;
  const admission: Admission = attempt > 0 && !successor ? 'added' : 'duplicate';
  if (attempt === 0 && !successor) return { admission, task: joined(existing) };
  return { admission, task: { ...existing, successor: successor ? joined(successor) : task } };
}

/** False for an end or a save that comes late, from an attempt that has lost the task. */
export function isHeldBy(
  task: TaskRecord | undefined,
  { owner, attempt }: Pick<TaskEnd, 'owner' | 'attempt'>,
): boolean {
  return task?.state === 'running' && task.owner === owner && task.attempt === attempt;
}

/** An attempt that no other follows after all. */
export function withoutRetry({ willRetry, putOff, resumesAt, ...run }: RunRecord): RunRecord {
  return run;
}

/** An attempt as history gets it. Nothing follows one that ended as it was being cancelled. */
export function recordOf(run: RunRecord, cancelling = false): RunRecord {
  if (!cancelling) return run;
  const { suspendedBy, ...last } = withoutRetry(run);
  return run.status === 'suspended' ? { ...last, status: 'cancelled', error: 'Cancelled' } : last;
}

/** Whether a cancel is recorded at once. An attempt that is open records it with its own end. */
export function recordsCancel({ state, startedAt, cancelling }: TaskRecord): boolean {
  return state !== 'running' || (startedAt === 0 && !cancelling);
}

/** The task after an accepted end, or null if it is removed. A successor goes last. */
export function afterEnd(task: TaskRecord, { next }: TaskEnd): TaskRecord | null {
  const staysRunning = next?.state === 'running';
  const isGone = next === null || (task.cancelling && !staysRunning);
  if (task.successor && (isGone || next.state === 'failed')) return task.successor;
  if (isGone) return null;
  const given = Object.entries(next).filter(([, value]) => value !== undefined);
  const owner = staysRunning ? task.owner : null;
  const { overrun: _, ...kept } = task;
  return { ...kept, ...Object.fromEntries(given), owner, startedAt: 0 };
}

/** The group in which the task keeps later ones waiting, if any. */
export function heldGroup({ group, state }: TaskRecord): string | null {
  return state === 'failed' ? null : group;
}

/** The task after a retry or a cancel, or null if it is removed. A failed one that changes goes last. */
export function afterOrder(task: TaskRecord, { type, only }: TaskOrder): TaskRecord | null {
  if (task.state !== (only ?? task.state)) return task;
  const { successor: _, ...own } = task;
  if (type === 'cancel') return task.state === 'running' ? { ...own, cancelling: true } : null;
  if (task.state === 'running') return task;
  if (task.state === 'waiting') return { ...task, runAt: 0 };
  return { ...task, state: 'waiting', runAt: 0, failures: 0, interruptions: 0 };
}
