import type { EventEmitter } from 'node:events';
import type { Gate } from '../gate.js';
import type { Options } from '../options.js';

export type SiteOptions = Readonly<Options & { root: string }>;

/** What a cron gives to its runtime. */
export interface Host {
  options: SiteOptions;
  gate: Gate;
  events: EventEmitter;
  /** Runs the function in an async context that no visitor has touched. */
  detached<T>(work: () => T): T;
}
