import type { Connection } from '../store/contract.js';
import type { Executor } from './executor.js';
import type { Members } from './members.js';
import type { Poller } from './poller.js';
import type { Reporter } from './reporter.js';

/** What all parts of one engine share. */
export interface EngineContext {
  /** This cron's member id. */
  readonly me: string;
  /** The clock of schedules and retry delays. */
  readonly now: () => number;
  readonly store: Connection;
  readonly poller: Poller;
  readonly members: Members;
  readonly executor: Executor;
  readonly reporter: Reporter;
  /** Runs the function in an async context that no visitor has touched. */
  detached<T>(work: () => T): T;
}
