import type { Priority } from '../model/job.js';
import type { RunRecord } from '../model/run.js';
import type { Progress, SuspendedBy } from '../model/step.js';

// A stored task, and what the operations on tasks take and give.

export type TaskState = 'waiting' | 'running' | 'failed';

export interface TaskRecord {
  id: string;
  /** What a process must know to run it: `handler:NAME`, or the type of its action. */
  kind: string;
  priority: Priority;
  group: string | null;
  addedAt: number;
  /** 0 for at once. */
  runAt: number;
  state: TaskState;
  /** Attempts started so far. */
  attempt: number;
  failures: number;
  interruptions: number;
  /** Set while it runs. */
  owner: string | null;
  /** 0 unless an attempt is open. */
  startedAt: number;
  cancelling: boolean;
  /** Someone waits for its result, so its runs get a bucket of their own in history. */
  awaited: boolean;
  /** The action, arguments and policy, as JSON that a store does not look into. */
  body: string;
  notes?: TaskNotes;
  /**
   * Its last attempt has ended, but the code runs on. It stays `running`, so that nothing starts
   * beside that code, not even the next task of its group.
   */
  overrun?: boolean;
  /** What was enqueued with its id during the overrun, or debounced during its run. It follows that. */
  successor?: TaskRecord;
}

/** Plain JSON that the engine carries from attempt to attempt. A store decides nothing from it. */
export interface TaskNotes {
  scheduledAt?: number;
  error?: string;
  /** Set if its last attempt was suspended. */
  suspendedBy?: SuspendedBy;
  progress?: Progress;
}

export interface EnqueueTerms {
  /** The task is not added, and the answer is `full`, if this many are waiting or running. */
  limit?: number;
  /** Kept unless the answer is `full`, until `forgetReceipts`: it outlives the task. */
  receipt?: string;
  /** A task with this id is changed as `debounced` in transitions.ts says, unless it has failed. */
  debounce?: { maxWait: number | null };
}

export type Admission = 'added' | 'duplicate' | 'full';

export interface Addition {
  task: TaskRecord;
  terms?: EnqueueTerms | undefined;
  idIsNew?: boolean;
}

export type TaskClaim = Pick<TaskRecord, 'id' | 'kind' | 'attempt' | 'cancelling'> & {
  owner: string;
};

/** Accepted only while the task is running with this owner and attempt. Any member may send it. */
export interface TaskEnd {
  id: string;
  owner: string;
  attempt: number;
  run: RunRecord | null;
  /**
   * Null removes the task. Otherwise these fields are set, `startedAt` becomes 0, and the task
   * keeps its place in the order. It keeps its owner only if it stays `running`. A `cancelling`
   * task that would wait or fail is removed. Its `notes` stay unless new ones are given.
   */
  next: TaskChange | null;
  /** Set if the task may have saves. Without it, a store need not look for any when `next` is null. */
  hasSaves?: true;
}

type TaskChange = Pick<TaskRecord, 'state' | 'runAt' | 'failures' | 'interruptions'> &
  Partial<Pick<TaskRecord, 'attempt' | 'notes' | 'overrun'>>;

export interface TaskWant {
  limit: number;
  kinds: readonly string[];
  now: number;
  /** By kind. They hold over all members, as limits.ts reckons them. */
  limits?: Readonly<Record<string, Limit>> | undefined;
}

export interface Limit {
  /** The most tasks that are `running`. */
  concurrency?: number;
  rate?: Rate;
}

/** At most `count` claims in any `window` milliseconds. */
export interface Rate {
  count: number;
  window: number;
}

/** The latest claims of a kind that had a rate, oldest first: so many, up to each time. */
export type Starts = readonly (readonly [at: number, count: number])[];

export interface HandOver {
  /** For each end. */
  accepted: boolean[];
  /** As they are after the claim, in the order in which to start them. */
  claimed: TaskRecord[];
  /** Set if an end has put a task's successor in its place. */
  hasSuccessors?: true;
  /** Each wanted kind whose rate is now used up, with when it allows a claim again. A kind with no task to claim may be left out. */
  heldUntil?: Record<string, number>;
}

export type TaskOrder = ({ type: 'retry' } | { type: 'cancel'; run: RunRecord }) & {
  /** A task in any other state is left as it is. */
  only?: TaskState | undefined;
};
