import type { Connection } from '../store/contract.js';
import type { Executor } from './executor.js';
import type { Members } from './members.js';
import type { Poller } from './poller.js';
import type { Reporter } from './reporter.js';
import type { Traits } from './site-traits.js';
import type { StoreFault } from './store-fault.js';
import type { Waits } from './waits.js';

/** What the runtime gives to an engine and all its parts. */
export interface Services {
  /** This cron's member id. */
  readonly me: string;
  /** The clock of schedules and retry delays. */
  readonly now: () => number;
  readonly reporter: Reporter;
  readonly fault: StoreFault;
  /** Runs the function in an async context that no visitor has touched. */
  detached<T>(work: () => T): T;
}

/** What all parts of one engine share. */
export interface EngineContext extends Services {
  readonly store: Connection;
  readonly poller: Poller;
  readonly members: Members;
  readonly executor: Executor;
  readonly traits: Traits;
  readonly waits: Waits;
}
