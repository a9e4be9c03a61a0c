import type { Heartbeat } from './heartbeat.js';
import type { Mirror } from './mirror.js';
import type { Reporter } from './reporter.js';
import type { Runner } from './runner.js';

/** What the parts of a connected engine have in common. */
export interface Shared {
  /** This cron's member id. */
  readonly me: string;
  readonly now: () => number;
  readonly mirror: Mirror;
  readonly runner: Runner;
  readonly heartbeat: Heartbeat;
  readonly reporter: Reporter;
  /** Stops claiming until a trigger finds the store working again. */
  storeFailed(error: unknown): void;
}

/** What a lane may ask of the dispatcher that feeds it. */
export interface Places {
  /** Gives places back, and has them filled. */
  release(count: number): void;
  /**
   * Starts nothing else for a moment, or until the function that it gives is called. Interrupted
   * runs are retried in this way, so that one which ends its process takes no others with it again.
   */
  standBack(): () => void;
  /** Whether a job may keep its place for its next slot. */
  mayContinue(): boolean;
}
