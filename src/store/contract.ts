import type { RunRecord } from '../model/run.js';
import type { JobRecord, JobUpdate } from './job-state.js';
import type { Inspection, RunQuery, Tally, TaskCursor, TaskPage, TaskQuery } from './queries.js';
import type { Fence, RunKey, RunSaves, Save } from './save-state.js';
import type { Settings } from './settings.js';
import type {
  Addition,
  Admission,
  EnqueueTerms,
  HandOver,
  Starts,
  TaskClaim,
  TaskEnd,
  TaskOrder,
  TaskRecord,
  TaskState,
  TaskWant,
} from './task-state.js';

export type * from './queries.js';
export type * from './save-state.js';
export type * from './settings.js';
export type * from './task-state.js';
export type { JobRecord, JobUpdate };

/** The last trigger is written down at most this often. */
export const TRIGGER_NOTE_MS = 60_000;

export const RENEW_MS = 2500;
/** A member's lease ends this long after it last renewed. */
export const LEASE_MS = 7000;

/** Where state lives. Making one does no I/O, and several crons may share it. */
export interface Store {
  /** Creates or migrates the storage if need be, and starts the member's lease. */
  connect(member: Member): Promise<Connection>;
  /** @internal The zone that the site last ran in, read without changing the store. */
  storedZone?(): Promise<string | undefined>;
}

/** One cron in one process. */
export interface Member {
  /** Up to 120 characters of `[A-Za-z0-9._-]`. It names the host and the process. */
  id: string;
}

/**
 * Every operation is atomic and holds no policy. One that rejects may or may not have taken
 * effect; the connection stays usable, and recovers by itself once the fault is gone. Operations
 * may overlap. Ids, groups and kinds are at most 255 characters, compared exactly. Any text may
 * hold any character, NUL included. Callers never change what they pass or are given. A field
 * that a store does not know, on a job, a task or a run, is plain JSON and is kept like the rest.
 */
export interface Connection {
  /** For people: the folder or the tables. It holds no secret. */
  readonly location: string;

  /**
   * True for a store on a server. An idle site then polls it half as often, and a process that
   * cannot reach it aborts its runs before its lease ends.
   */
  readonly remote?: boolean;

  /**
   * What changed since this connection's last poll, or everything the first time. It reflects
   * every write that had resolved, on any connection, when it was called. With `all` it gives
   * everything, whatever it has given before: after a database failover has lost a commit, a
   * version that the caller knows may stand for other content.
   */
  poll(all?: boolean): Promise<Changes>;

  /**
   * Applies each update whose `version` is still the job's. Gives, for each, the job's new
   * version, or null if the update lost and nothing of it was written. A version is positive and
   * rises; an id never has the same one twice, even after its removal. A call names an id once.
   */
  updateJobs(updates: readonly JobUpdate[], durable: boolean): Promise<(number | null)[]>;

  /**
   * Durable. Tasks keep the order of the calls, even if these overlap. The same id waiting or
   * running, or a receipt that is already kept, is a `duplicate`; a failed task is replaced,
   * and one that overruns gets the new task as its `successor`, unless it has one.
   * With `idIsNew` the caller has just generated the id, so a store need not look for it.
   */
  enqueue(task: TaskRecord, terms?: EnqueueTerms, idIsNew?: boolean): Promise<Admission>;

  /**
   * As that many calls of `enqueue`, but all or none. `transaction` is given only to a `remote`
   * store. It is the app's own open one, which the store writes in and does not end.
   */
  enqueueAll(additions: readonly Addition[], transaction?: unknown): Promise<Admission[]>;

  /**
   * Records the ends, then claims up to `want.limit` tasks for this member: waiting, of a wanted
   * kind, with `runAt <= now`, and first among their group's waiting and running tasks. Higher
   * priority comes first, then the order added. A claim sets `state`, `owner` and `startedAt`,
   * and raises `attempt`. It passes over a kind that is at its limit.
   * A task that these ends make ready may be claimable only by the next call.
   */
  handOver(ends: readonly TaskEnd[], want: TaskWant | null): Promise<HandOver>;

  /**
   * Durable. `retry` makes a failed task wait again, last in its priority and group, with
   * `runAt`, `failures` and `interruptions` 0; for a waiting task it only sets `runAt` to 0.
   * `cancel` removes a waiting or failed task, and sets `cancelling` on a running one. It records
   * `run` unless an attempt is open or the task was `cancelling` before.
   * Gives the state in which the task was found, or null if there is none. Hundreds
   * of calls may overlap, and should then share their writes.
   */
  steerTask(id: string, order: TaskOrder): Promise<TaskState | null>;

  /**
   * Keeps the saves, each in place of any of that run with its name, if the fence holds. Otherwise
   * it writes nothing and gives false. It changes no job or task, and costs the same however much
   * the run has saved. A call has at least one save, and names a step once.
   *
   * A task's saves go when it is removed or replaced. Those of a job's run go with `dropSaves`.
   */
  save(fence: Fence, saves: readonly Save[]): Promise<boolean>;

  /** By `seq`. With `latest`, only that many of the last steps, with empty values, and all output. */
  saves(run: RunKey, latest?: number): Promise<Save[]>;

  /** The runs that have saves, in any order. */
  savedRuns(): Promise<RunKey[]>;

  forgetReceipts(receipts: readonly string[]): Promise<void>;

  /** All that are kept, in any order. */
  receipts(): Promise<string[]>;

  /**
   * Durable. Keeps the key and gives true, unless one with its id is kept until after its `at`.
   * No key goes before it has expired: a store that has no room rejects, with the code `full`.
   */
  claimKey(key: Key): Promise<boolean>;

  /** Durable. */
  releaseKey(id: string): Promise<void>;

  /** All that are kept, in any order. Some may have expired. */
  keys(): Promise<Key[]>;

  /**
   * Durable, and atomic for each kind of record. Writes them as they are, to copy another store
   * into one that nobody is using.
   */
  restore(records: Records): Promise<void>;

  /** Merges `patch` into the settings. A field that is undefined changes nothing. */
  configure(patch: Settings, durable: boolean): Promise<void>;

  /** Extends the lease, even one that has ended, and sets the member's `catalog` and `activity`. */
  renew(catalog: string, activity?: string): Promise<void>;

  /**
   * Those that connected and have not closed. Any that expired over a day ago may be left out.
   * Called in the turn in which a poll resolved, it may give them as they were at that poll.
   */
  members(): Promise<MemberState[]>;

  /** In the order added. */
  tasks(query: TaskQuery): Promise<TaskRecord[]>;

  /**
   * As `tasks`, for going through a queue that is changing. A page that is full has a `cursor`,
   * unless the store knows that no task follows. With that cursor, the same connection goes on from
   * the page's end, even if the tasks there have since been removed or put last.
   */
  taskPage(query: TaskQuery, cursor?: TaskCursor): Promise<TaskPage>;

  /** The tasks of each kind that has tasks or starts. With `group`, it counts only that group's. */
  tally(group?: string): Promise<Record<string, Tally>>;

  /**
   * Ended attempts, last recorded first, bounded as `retention.ts` says. When a record with
   * `dropsRetry` is added, the last before it with its `id` and `jobId` becomes as `withoutRetry`
   * in transitions.ts says.
   */
  runs(query: RunQuery): Promise<RunRecord[]>;

  /**
   * Counts, and faults that the store has found in itself. It is called often, and should be cheap.
   * Only `withTimes` asks for `waitingSince`, for which a store may look at every waiting task.
   */
  inspect(withTimes?: boolean): Promise<Inspection>;

  /** Ends the membership and frees what the connection holds. Claims stay as they are. */
  close(): Promise<void>;
}

export interface Records {
  /** Each replaces any job with its id, and gets a new version. */
  jobs?: readonly Omit<JobRecord, 'version'>[];
  /** Put last, in any state. Their ids are new to the store. */
  tasks?: readonly TaskRecord[];
  /** Each replaces any of its run with its name. */
  saves?: readonly RunSaves[];
  /** By kind. Each replaces that kind's. */
  starts?: Readonly<Record<string, Starts>>;
  /** New to the store. */
  receipts?: readonly string[];
  /** Each replaces any with its id. */
  keys?: readonly Key[];
  /** Added to history, oldest first. None counts as awaited. */
  runs?: readonly RunRecord[];
  /** `runs` go before the history that is there. Only the file store is asked for this. */
  runsAreOlder?: boolean;
}

export interface Changes {
  /** `jobs` is all of them, so any other that the caller knows is gone. */
  complete: boolean;
  /** May also hold unchanged jobs, and may leave out what this connection wrote itself. */
  jobs: JobRecord[];
  removedJobs: string[];
  /** The rest is always whole. */
  settings: Settings;
  claims: TaskClaim[];
  /**
   * By kind, a time before which none of its tasks can be claimed, unless a write follows. It may
   * be too early, but is in the future when the `runAt` of all that wait is. A kind is left out if
   * none of it waits, and may be if its groups hold all back.
   */
  nextTasks: Record<string, number>;
}

/** A key of `claimKey`, which one caller at a time can hold. */
export interface Key {
  /** Up to 64 characters of `[A-Za-z0-9_-]`. */
  id: string;
  /** When it was claimed, and when it expires. */
  at: number;
  until: number;
}

export interface MemberState extends Member {
  /** Names the definitions that it holds. Empty before the first `renew`. */
  catalog: string;
  /** JSON about its runs that a store does not look into. Left out if the last `renew` had none. */
  activity?: string;
  /** Judged on the store's clock, never on that of the `now` option. */
  expired: boolean;
}
