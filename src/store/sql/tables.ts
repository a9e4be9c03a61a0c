import type { Generated } from 'kysely';
import type { Priority } from '../../model/job.js';

/**
 * A task's state. The first three are all `waiting`, told apart so that a claim reads only what it
 * can take: `delayed` has a `run_at`, and `blocked` is behind another task of its group.
 */
export const Stage = { ready: 0, delayed: 1, blocked: 2, running: 3, failed: 4 } as const;

/** Rows of `locks`: groups share the first ones by hash, and the last guards the queue's limit. */
export const GROUP_LOCKS = 256;
export const LIMIT_LOCK = GROUP_LOCKS;
/** Held, before any other, by the one host that takes tasks from the inbox. */
export const INBOX_LOCK = -1;

/** Due tasks go from `delayed` to `ready` this many at a time. Claims wait until all have. */
export const PROMOTE_LIMIT = 2000;

export interface TaskRow {
  id: string;
  stage: number;
  kind: string;
  priority: Priority;
  group_id: string | null;
  /** The group, unless the task has failed and so holds no place in it. */
  line: string | null;
  /** The row of `locks` that guards its group. */
  line_lock: number | null;
  added_at: number;
  run_at: number;
  attempt: number;
  failures: number;
  interruptions: number;
  owner: string | null;
  started_at: number;
  cancelling: number;
  awaited: number;
  body: string;
  /** JSON of the fields that have no column, or null if there are none. */
  extras: string | null;
}

export interface Tables {
  /**
   * `schema` is the tables' version, `revision` the last version given to a job, and `forgotten`
   * the last revision whose removals are no longer on record.
   */
  counters: { id: 'schema' | 'revision' | 'forgotten'; n: number };
  locks: { id: number };
  settings: { id: string; json: string };
  members: { id: string; catalog: string; expires_at: number; activity: string | null };
  /** A removed job stays for a while with `removed` set, so that polls learn of it. */
  jobs: {
    id: string;
    version: number;
    removed: number;
    setup: string | null;
    progress: string | null;
    last_run: string | null;
  };
  /** On PostgreSQL, `readied_by` is the transaction that last made the task ready. */
  tasks: TaskRow & { seq: Generated<number>; readied_by: Generated<number> };
  /** Tasks enqueued in the app's transactions. `json` has the terms and the rest of the task. */
  inbox: { seq: Generated<number>; id: string; json: string; body: string };
  /** `run` names a job's run or a task, as `keyOf` in ../saves.ts does. */
  saves: { run: string; name: string; seq: number; note: string; value: string };
  /** A limited kind's latest starts. Whoever claims a task of that kind holds its row locked. */
  starts: { id: string; json: string };
  /** The id is a hash, as a receipt has no bound on its length. */
  receipts: { id: string; receipt: string };
  keys: { id: string; claimed_at: number; expires_at: number };
  runs: {
    seq: Generated<number>;
    /** The run's bucket in history. */
    shelf: string;
    id: string;
    job_id: string | null;
    status: string;
    started_at: number;
    json: string;
  };
}
