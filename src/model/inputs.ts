import type { ScheduleSpec } from '../schedule/types.js';
import type { Handler } from './action.js';
import type { CatchUp, Descriptions } from './job.js';
import type { ActionInput, RunPolicyInput } from './task-input.js';

export interface SettingsInput extends RunPolicyInput {
  schedule?: ScheduleSpec;
  /** An IANA zone. Defaults to the site's, as does null. */
  timezone?: string | null;
  description?: string | Descriptions;
  /** Of the missed slots, run the latest (the default), all, or none more than 5 minutes late. */
  catchUp?: CatchUp;
  /** With `catchUp: 'all'`, run only this many of the newest missed slots. No cap by default. */
  maxCatchUp?: number | null;
  /** Any JSON value. Each attempt gets a copy of its own. */
  args?: unknown;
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
