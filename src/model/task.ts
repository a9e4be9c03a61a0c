import type { Action } from './action.js';
import type { RunPolicy } from './job.js';

/** A task as `enqueue` and the job document reader yield it: checked, and plain JSON. */
export interface Task extends RunPolicy {
  /** Null asks for a generated id. */
  id: string | null;
  action: Exclude<Action, { type: 'function' | 'missing' }>;
  args?: unknown;
  /** `retryDelay` does not double, as in ScriptQ. Only a job document's task has it. */
  fixedDelay?: boolean;
  group: string | null;
  description: string;
  /** Epoch milliseconds, or 0 for at once. */
  runAt: number;
  debounce: number | null;
  maxWait: number | null;
}

/** Limits on the tasks of one handler, over all processes together. */
export interface HandlerLimit {
  /** The most that run at once. */
  concurrency?: number;
  /** Such as `'100/1h'`, for no more than 100 starts in any hour. */
  rate?: string;
}
