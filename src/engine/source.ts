import type { Action } from '../model/action.js';
import type { RunPolicy } from '../model/job.js';
import type { Result, RunFacts, RunRecord, Trigger } from '../model/run.js';
import type { RetryAdvice } from '../model/thrown.js';
import type { Save } from '../store/contract.js';

/**
 * The store's permission to make one attempt. Its `id`, `owner` and `attempt` are a fence: the
 * store takes a write for the claim only while all three are still those of the run.
 */
export interface Claim<Stored = unknown> extends RunFacts {
  /** The member that holds it. */
  owner: string;
  /** Of the earlier attempts of this run. */
  failures: number;
  interruptions: number;
  /** The job's last slot that ran, and the last that succeeded. */
  previousAt?: number;
  previousSuccessAt?: number;
  action: Action;
  args?: unknown;
  group: string | null;
  /** What the source needs to write the claim's end. Nothing else looks into it. */
  stored: Stored;
}

/** The id of the job or the task, which has one claim at a time. */
export const subjectOf = ({ id, jobId }: { id: string; jobId?: string | null }) => jobId ?? id;

export interface AttemptResult extends Result {
  /** What the code threw, or the reason for which it was stopped. It is not stored. */
  thrown?: unknown;
  /** It has saved something that the run did not have. */
  hasAdvanced?: boolean;
  mayHaveSavedOutput?: boolean;
  advice?: RetryAdvice;
  /** The end of the sleep for which it was suspended. */
  resumesAt?: number;
}

/** What an attempt's result means for its run. */
export interface Outcome {
  run: RunRecord;
  failures: number;
  interruptions: number;
  /** The wait before the next attempt, or null if this was the last. */
  retryIn: number | null;
  /** The process ended or shut down under it, whatever status that is recorded as. */
  crashed: boolean;
  hasAdvanced: boolean;
  /** False if the run is known to have saved nothing. */
  mayHaveSaves: boolean;
  thrown: unknown;
}

export type End<Stored> =
  /** Records the attempt, and gives the claim up. */
  | { type: 'finish'; claim: Claim<Stored>; outcome: Outcome }
  /** Records the attempt, but keeps the claim: the code was told to stop, and is still running. */
  | { type: 'overrun'; claim: Claim<Stored>; outcome: Outcome }
  /** Gives the claim up and records nothing. `outcome` is that of the overrun, if we recorded one. */
  | { type: 'release'; claim: Claim<Stored>; outcome: Outcome | null };

export interface Exchanged<Stored> {
  /** For each end, whether its claim still held. */
  accepted: boolean[];
  /** In the order in which to start them. */
  claimed: Claim<Stored>[];
  /** Records of work that its policy dropped. */
  skipped: RunRecord[];
}

/** A claim that the last poll found in the store. */
export interface OpenClaim<Stored> {
  id: string;
  owner: string;
  /** Someone has asked for it to stop. */
  cancelling: boolean;
  /** Null if the claim has ended since, or is for work that this process does not know. */
  read(): Promise<Claim<Stored> | null>;
}

/**
 * Where work comes from: the jobs' slots or the task queue. A source says what is due, and keeps
 * claims in the store. Everything that happens to a claim in between is the same for both.
 */
export interface Source<Stored> {
  /** When a trigger would next find work that this process can run. */
  readonly dueAt: number;

  /** When begun work is next due to go on: a retry, a suspended run or any task. */
  readonly resumesAt: number;

  /** Starts the begun work that is due, and no job's next slot. */
  resume(): void;

  /** Other work starts only on a trigger. This one holds until nothing more is due. */
  trigger(by: Trigger): void;

  /** Forgets the trigger, so that work waits for another. */
  cancelTrigger(): void;

  /** Whether an `exchange` might claim something. */
  hasWork(): boolean;

  /** Told as soon as an attempt has ended, since that may make more work due. */
  ended(claim: Claim<Stored>): void;

  /**
   * Writes the ends, and claims up to `limit` more attempts in the same write. A run that was
   * interrupted before is claimed alone. Calls do not overlap.
   */
  exchange(ends: readonly End<Stored>[], limit: number): Promise<Exchanged<Stored>>;

  /** Keeps the run's saves. False if the claim is no longer ours. */
  save(claim: Claim<Stored>, saves: readonly Save[]): Promise<boolean>;

  /** As it is now: a job may be edited while it runs. */
  policy(claim: Claim<Stored>): Omit<RunPolicy, 'priority'>;

  /** What has become of one of our claims, as far as this process knows. */
  standing(claim: Claim<Stored>): 'held' | 'cancelling' | 'lost';

  /** Those of all processes. */
  openClaims(): OpenClaim<Stored>[];
}
