import type { ScheduleSpec } from '../schedule/types.js';
import type { Action } from './action.js';

export type CatchUp = 'once' | 'all' | 'skip';

/** 1 is low, 2 medium, 3 high and 4 urgent. */
export type Priority = 1 | 2 | 3 | 4;

/** What jobs and tasks both say about a run. Durations are milliseconds. */
export interface RunPolicy {
  timeout: number;
  retries: number;
  retryDelay: number;
  retryInterrupted: boolean;
  isolate: boolean;
  priority: Priority;
}

/** Texts by language code. The key `''` holds the text that names no language. */
export type Descriptions = Record<string, string>;

/** The part of a job that `edit` can change. It is plain JSON. */
export interface JobSettings extends RunPolicy {
  schedule: ScheduleSpec;
  /** Null stands for the site's zone. */
  timezone: string | null;
  descriptions: Descriptions;
  catchUp: CatchUp;
  maxCatchUp: number | null;
  /** The store holds those of an edit or of `schedule()`. A declared job's stay in its process. */
  args?: unknown;
}

export interface SourceLocation {
  file: string;
  line: number;
}

/** A job as every reader yields it: checked, with defaults filled in and paths absolute. */
export interface Job {
  id: string;
  /** Earlier ids, in full. None is the id of a loaded job, or is in another job's list. */
  formerly: string[];
  settings: JobSettings;
  action: Action;
  /** The state in which the job starts. */
  enabled: boolean;
  canBeEdited: boolean;
  canBeDisabled: boolean;
  runOnInstall: boolean;
  /** WCF option names. The job runs only if the list is empty or the site has one of them on. */
  options: string[];
  package: string | null;
  /** The classpath or classname as written. */
  handler: string | null;
  /** Null for a job in code. */
  source: SourceLocation | null;
}

/** A checked `edit`. */
export interface JobChanges {
  settings: Partial<JobSettings>;
  action?: Action;
}
