import type { ActionSummary } from '../actions/summary.js';
import type { CatchUp, Descriptions, RunPolicy, SourceLocation } from '../model/job.js';
import type { Problem } from '../model/problem.js';
import type { RunStatus, Trigger } from '../model/run.js';
import type { Run } from '../model/run-view.js';
import type { Progress, SuspendedBy } from '../model/step.js';
import type { PriorityName, TaskInput } from '../model/task-input.js';
import type { Duration, ScheduleSpec } from '../schedule/types.js';

// The shapes that the methods of a cron take and give.

/** Durations are milliseconds. */
export interface JobSettingsInfo extends Omit<RunPolicy, 'priority'> {
  schedule: ScheduleSpec;
  /** The schedule in words. */
  scheduleText: string;
  /** The zone that the schedule names, or else the job's, or else the site's. */
  timezone: string;
  description: string;
  descriptions: Descriptions;
  catchUp: CatchUp;
  maxCatchUp: number | null;
  priority: PriorityName;
}

export interface JobInfo extends JobSettingsInfo {
  id: string;
  package: string | null;
  source: SourceLocation | null;
  /** Null for a job that only the site's own process knows. */
  action: ActionSummary | null;
  enabled: boolean;
  /** It is disabled because the site has none of its WCF options on. */
  switchedOff: boolean;
  canBeEdited: boolean;
  canBeDisabled: boolean;
  /** `schedule()` made it, so `remove()` can remove it. */
  madeAtRunTime: boolean;
  running: boolean;
  /** A run that waits for its next attempt: a retry, a suspended run or one asked for. `cancelRun` drops it. */
  pendingRun: { id: string; attempt: number } | null;
  /** In the past if it is due. Null if it is disabled or has no slot left. */
  nextRunAt: Date | null;
  /** The last attempt that ended. */
  lastRun: Run | null;
  /** The due slots of a job with `catchUp: 'all'`. Past 100 their number is estimated. */
  backlog: { since: Date; slots: number } | null;
  /** The slots of a job with `catchUp: 'all'` that failed for good, until retried or dismissed. */
  failedSlots: { count: number; first: Date; last: Date } | null;
  /** What last went wrong, until the job succeeds or `dismissFailed` accepts it. */
  failure: string | null;
  /** What the definition says, if an owner has edited or toggled the job. */
  declared: (JobSettingsInfo & { enabled: boolean }) | null;
  /** What keeps it from running here, such as a missing handler. */
  problem: string | null;
}

/** A job with its arguments, which lists leave out. */
export interface JobDetails extends JobInfo {
  args?: unknown;
  /** It has an `action` if `reset` would change what the job does. */
  declared: (JobSettingsInfo & { enabled: boolean; args?: unknown; action?: ActionSummary }) | null;
}

export interface RunNowOptions {
  /** With false, resolve as soon as the request is on disk. */
  wait?: boolean;
  /** A past slot to run, with that slot's own `scheduledAt` and `id`. */
  slot?: Date;
}

export interface CancelRunOptions {
  /** Cancel only if the job's present run has this id. */
  runId?: string;
}

export interface ClaimKeyOptions {
  /** How long the key stays taken. A week by default. */
  keepFor?: Duration;
}

export interface Paging {
  limit?: number;
  offset?: number;
}

export interface JobQuery extends Paging {
  /** Part of an id or a description, in any case. */
  search?: string;
}

export interface UpcomingQuery {
  /** 5 by default. */
  count?: number;
  /** Milliseconds. */
  apart?: number;
}

/** `limit` is 1,000 by default. */
export interface RunsQuery extends Paging {
  /** Null asks for the runs of tasks. */
  jobId?: string | null;
  id?: string;
  /** One, or any of several. */
  status?: RunStatus | readonly RunStatus[];
  /** The earliest and the latest start. */
  since?: Date;
  until?: Date;
}

export interface QueuedTask {
  id: string;
  state: 'waiting' | 'running' | 'failed' | 'spilled';
  /** It has been cancelled, and is `running` until its code has settled. */
  cancelling: boolean;
  description: string;
  action: ActionSummary;
  priority: PriorityName;
  group: string | null;
  /** Attempts started so far. */
  attempt: number;
  addedAt: Date;
  /** Null for as soon as possible. */
  runAt: Date | null;
  /** Set while it waits because its last attempt was suspended. */
  suspendedBy: SuspendedBy | null;
  /** As its last attempt left it. `runs()` has that of one that is running. */
  progress: Progress | null;
  /** Of its last attempt, if that went wrong. */
  error: string | null;
}

/** It adds what may hold a secret, and so is left out of lists. */
export interface TaskDetails extends QueuedTask {
  args: unknown;
  /** The whole address of a task that requests one. */
  url: string | null;
  /** That of `error`, while history has it. */
  stack: string | null;
}

export type TaskType = 'handler' | 'url' | 'command' | 'script' | 'module';

export interface TaskFilter {
  state?: QueuedTask['state'];
  handler?: string;
  type?: TaskType;
  group?: string;
}

/** The tasks of one handler, or of one other type. */
export interface QueueSummary {
  /** Null unless `type` is `handler`. */
  handler: string | null;
  type: TaskType;
  waiting: number;
  running: number;
  failed: number;
  /** Left out while more than 1,000 tasks have spilled, since each is a file to be read. */
  spilled?: number;
  /** As in the site's `limits` option. */
  limit: { concurrency: number | null; rate: string | null } | null;
  /** Set while its rate is used up: when it allows the next start. */
  heldUntil: Date | null;
}

export type AlertChannel = 'email' | 'url' | 'handler';

/** How a test alert fared on one channel. */
export interface AlertTest {
  channel: AlertChannel;
  ok: boolean;
  error: string | null;
}

/** `limit` is 1,000 by default. */
export interface TasksQuery extends TaskFilter, Paging {}

export interface CountOptions {
  /** Counting a long queue takes time, so counts this many milliseconds old will do. 0 by default. */
  countsMaxAge?: number;
}

export interface Status {
  /** The folder or the tables. */
  store: string;
  timezone: string;
  now: Date;
  paused: boolean;
  /** A trigger in another process is known to within a minute. */
  lastTrigger: { at: Date; by: Trigger } | null;
  jobs: number;
  tasks: Record<QueuedTask['state'], number>;
  /** The names in the `handlers` option. */
  handlers: string[];
  /** The channels that the `alerts` option sets. */
  alerts: AlertChannel[];
}

export interface Health {
  ok: boolean;
  problems: Problem[];
}

export interface TakeOverReport {
  /** The former store's folder. */
  from: string;
  /** What that folder has been renamed to. Nothing uses it any more. */
  keptIn: string;
  /** What it held. */
  jobs: number;
  tasks: number;
  runs: number;
}

export type JobChange =
  'enabled' | 'disabled' | 'edited' | 'reset' | 'scheduled' | 'removed' | 'dismissed';

/** `thrown` is what the run's code threw, or the reason for which it was stopped. */
type RunEvent = [run: Run, thrown?: unknown];

/** Each reports what this process did. A run's status is also the name of an event. */
export interface Events extends Record<RunStatus, RunEvent> {
  run: RunEvent;
  problem: [problem: Problem];
  job: [event: { id: string; change: JobChange }];
  enqueued: [task: { id: string }];
  paused: [paused: boolean];
}

type ArgsOf<Handler> = Handler extends
  | ((run: infer Given) => unknown)
  | { execute(run: infer Given): unknown }
  | (new () => { execute(run: infer Given): unknown })
  ? Given extends { args: infer Args }
    ? Args
    : unknown
  : unknown;

type ArgsField<Args> = undefined extends Args ? { args?: Args } : { args: Args };

/** A task whose `args` fit its `handler`. */
export type TaskFor<Named> = Omit<TaskInput, 'handler' | 'args'> &
  (
    | {
        [Name in keyof Named & string]: { handler: Name } & ArgsField<ArgsOf<Named[Name]>>;
      }[keyof Named & string]
    | { handler?: undefined; args?: unknown }
  );
