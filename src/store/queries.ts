import type { Problem } from '../model/problem.js';
import type { RunStatus } from '../model/run.js';
import type { Starts, TaskRecord, TaskState } from './task-state.js';

// What the operations that only read take and give.

export interface Page {
  limit: number;
  offset?: number;
}

export interface TaskQuery extends Page {
  id?: string;
  state?: TaskState;
  kind?: string;
  group?: string;
  /** The page ends early, after at least one task, once its bodies have this many characters. */
  maxBodies?: number;
  /** Only tasks added after the one with this id, and none if it is gone. Cheaper than `offset`. */
  after?: string;
}

/** A position in the order of tasks, which only the connection that gave it looks into. */
export type TaskCursor = number | object;

export interface TaskPage {
  tasks: TaskRecord[];
  cursor?: TaskCursor | undefined;
}

export interface RunQuery extends Page {
  id?: string;
  /** Null asks for the runs of tasks. */
  jobId?: string | null;
  /** Runs that have any of these. It is not empty. */
  statuses?: readonly RunStatus[];
  /** The earliest and the latest `startedAt`. */
  since?: number;
  until?: number;
}

export interface Tally extends Record<TaskState, number> {
  starts?: Starts;
}

export interface Inspection {
  tasks: Record<TaskState, number>;
  /** Each kind of which a task is waiting. */
  waitingKinds: string[];
  /**
   * Given by `inspect(true)`. For each kind with a waiting task that its group does not hold back,
   * the earliest `max(addedAt, runAt)` among those tasks. It may be in the future.
   */
  waitingSince?: Record<string, number>;
  /** Given by `inspect(true)`, for each kind that has any. */
  starts?: Record<string, Starts>;
  problems: Problem[];
}
