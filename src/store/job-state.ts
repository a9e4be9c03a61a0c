import type { Action } from '../model/action.js';
import type { JobChanges, JobSettings } from '../model/job.js';
import type { Trigger } from '../model/run.js';
import type { ScheduleSpec } from '../schedule/types.js';

/** A job's definition, less what differs between two copies of one site. */
export interface Declaration {
  settings: JobSettings;
  enabled: boolean;
  canBeEdited: boolean;
  canBeDisabled: boolean;
  /** The site has none of the job's `options` on. */
  switchedOff: boolean;
  package: string | null;
  /** The zone of a job that names none. */
  siteZone: string;
}

/** A schedule, with all that it takes to compute its slots. */
export interface Plan {
  schedule: ScheduleSpec;
  timezone: string;
  /** When the plan took effect: the `start` of a schedule that has none. */
  anchor: number;
}

/** The part of a job's state that deploys and owners change. */
export interface JobSetup {
  declared: Declaration;
  /** The latest sets of definitions that hold `declared`. Empty for a job made at run time. */
  catalogs: string[];
  /** The owner's edits. */
  override: JobChanges | null;
  /** The owner's toggle. */
  toggle: boolean | null;
  plan: Plan;
  /** Earlier plans, oldest first, whose slots up to `until` are still owed. */
  owed: (Plan & { until: number })[];
  /** For a job made at run time. One that does not persist has an owner, who holds its action. */
  made: { action: Action | null; owner: string | null } | null;
  /** It goes as soon as its run has ended. */
  removed: boolean;
  /** Names the former store whose state of this job was last joined with it. */
  takenFrom?: string;
}

/** A run that was claimed or asked for, and whose last attempt has not ended. */
export interface OpenRun {
  id: string;
  scheduledAt: number;
  dueAt: number;
  caughtUp: boolean;
  trigger: Trigger;
  /** Attempts started so far. */
  attempt: number;
  failures: number;
  interruptions: number;
  /** 0 between attempts. */
  startedAt: number;
  /** An owner has asked for the next attempt, which starts even if the job is disabled. */
  asked?: boolean;
  cancelling?: boolean;
}

/** The part of a job's state that each run changes. Fields that do not apply are left out. */
export interface JobProgress {
  /** Every slot up to here is claimed or passed over. */
  cursor: number;
  /** The last slot that ran. */
  previousAt?: number;
  /** The member in which the job's code is running, even after its attempt has timed out. */
  owner?: string;
  run?: OpenRun;
  /** No attempt starts before this. */
  restUntil?: number;
  /** Interruptions since an attempt last came to an end. */
  crashes?: number;
}
