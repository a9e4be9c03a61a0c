import type { Duration, ScheduleSpec } from '../schedule/types.js';
import type { Handler } from './action.js';
import type { CatchUp, Descriptions, Priority } from './job.js';

export type PriorityName = 'low' | 'medium' | 'high' | 'urgent';

/** Exactly one of `handler`, `module`, `url`, `command` and `script`, or a job's `run`. */
export interface ActionInput {
  /** A name in the `handlers` option. */
  handler?: string;
  /** The path of a module that exports a function, or a class with `execute(run)`. */
  module?: string;
  url?: string;
  /** Defaults to GET, or to POST when there is a body. */
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  /** HTTP Basic authentication. */
  auth?: { username: string; password: string };
  /** An array runs with no shell; a string is a shell command line. */
  command?: string | readonly string[];
  /** For a URL or a command: `'>file'` replaces the file after a success, `'>>file'` appends. */
  capture?: string;
  /** Source text. */
  script?: string;
  /** JavaScript by default, or VBScript. */
  language?: string;
}

export interface RunPolicyInput {
  /** 1 hour by default, and 30 seconds for a URL. It aborts `signal`. */
  timeout?: Duration;
  /** Further attempts after a failure or a timeout. None by default. */
  retries?: number;
  /** The wait before the first retry, 60 seconds by default. It doubles with each further one. */
  retryDelay?: Duration;
  /** Whether a run whose process died is tried again. True by default. */
  retryInterrupted?: boolean;
  /** Runs a `module` outside the site's process, where a timeout really stops it. */
  isolate?: boolean;
  /** Medium by default. */
  priority?: PriorityName | Priority;
}

export interface SettingsInput extends RunPolicyInput {
  schedule?: ScheduleSpec;
  /** An IANA zone. Defaults to the site's, as does null. */
  timezone?: string | null;
  description?: string | Descriptions;
  /** Of the missed slots, run the latest (the default), all, or none more than 5 minutes late. */
  catchUp?: CatchUp;
  /** With `catchUp: 'all'`, run only this many of the newest missed slots. No cap by default. */
  maxCatchUp?: number | null;
}

export interface JobInput<Context = unknown> extends SettingsInput, ActionInput {
  id: string;
  /** The job's earlier ids. It takes over what the store holds under one of them. */
  formerly?: string | readonly string[];
  schedule: ScheduleSpec;
  run?: Handler<unknown, Context>;
  /** The state in which the job starts. True by default. */
  enabled?: boolean;
  /** Also run once when the store first sees the job. */
  runOnInstall?: boolean;
  canBeEdited?: boolean;
  canBeDisabled?: boolean;
}

/** A job made at run time. With no `schedule` it runs once, now. */
export interface ScheduleInput<Context = unknown> extends Partial<JobInput<Context>> {
  /** True by default. With false the job ends with its process, and may have a `run` function. */
  persist?: boolean;
}

/** Only a job made at run time can have its action changed. */
export interface EditInput extends SettingsInput, ActionInput {}

export interface TaskInput extends RunPolicyInput, ActionInput {
  /** An id that is already waiting or running is not added again. */
  id?: string;
  /** Any JSON value. */
  args?: unknown;
  /** Tasks of one group run one at a time, in the order added. */
  group?: string;
  description?: string;
  runAt?: Date;
  /** Resolve with the finished run, not as soon as the task is on disk. */
  wait?: boolean;
}
