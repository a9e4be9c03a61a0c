import type { Action } from '../model/action.js';
import type { JobChanges, JobSettings } from '../model/job.js';
import type { RunRecord, Trigger } from '../model/run.js';
import type { ScheduleSpec } from '../schedule/types.js';

export interface JobRecord {
  id: string;
  version: number;
  /** `setup` and `progress` are plain JSON, from which a store decides nothing. */
  setup: JobSetup;
  progress: JobProgress;
  /** The last of `runs` that an update of this job recorded. */
  lastRun: RunRecord | null;
}

export interface JobUpdate {
  id: string;
  /** The version that the update follows. 0 creates the job, and needs both parts. */
  version: number;
  /** A part that is left out stays as it is. */
  setup?: JobSetup;
  progress?: JobProgress;
  /** Removes the job. Its history stays. */
  remove?: boolean;
  /** Added to history in the same step, oldest first. */
  runs?: readonly RunRecord[];
  /** The id of a run whose saves are dropped in the same step. */
  dropSaves?: string;
}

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
  made: { action: Action | null; owner: string | null; memo?: Memo } | null;
  /** It goes as soon as its run has ended. */
  removed: boolean;
  /** Names the former store whose state of this job was last joined with it. */
  takenFrom?: string;
  /** Its state has moved to the job with this id. Nothing runs under the old one. */
  renamedTo?: string;
  /** Its earlier ids, oldest first, each with the last slot that it passed under that id. */
  formerIds?: { id: string; until: number }[];
  failedSlots?: FailedSlots;
}

/**
 * A job with this stays in the store, hidden, after its last slot. So giving the same id and
 * schedule to `schedule()` again, as a site does at every start, does not run it again.
 */
export interface Memo {
  /** When it was last scheduled. */
  at: number;
  /** How likely it is to be scheduled again: it was made later, at a start, or more than once. */
  kind: 'later' | 'start' | 'repeated';
}

/** The slots of a `catchUp: 'all'` job that have failed for good. */
export interface FailedSlots {
  ranges: [first: number, step: number, count: number][];
  /** Those that there was no room to list. */
  unlisted?: { count: number; first: number; last: number };
  /** The first slot that failed, and the last success before it. */
  since: number;
  succeededAt?: number;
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
  /** It has saved steps and has not failed since, so it goes on even if the job is disabled. */
  resumes?: true;
  /** Its last attempt was suspended by a sleep, which ends at `restUntil`. */
  sleeps?: true;
  /** It is for a slot that the cursor had passed already. */
  repeat?: boolean;
  /** It is a repeat that `retryFailed` began. */
  replayed?: true;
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
  /** The last slot that succeeded, or null for none, if that is not `previousAt`. */
  succeededAt?: number | null;
  /** What last went wrong, until the job succeeds. Null once the owner has dismissed it. */
  failure?: string | null;
  /** While there is a `failure`, the latest slot that has gone wrong. */
  failedAt?: number;
  /** Slots that were skipped as too late since one last ran. */
  skips?: number;
  /** The failed slots in this span, less `after` itself, are to be run again. */
  replay?: { after: number; upTo: number };
}
