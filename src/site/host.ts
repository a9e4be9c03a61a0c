import type { EventEmitter } from 'node:events';
import type { Gate } from '../gate.js';
import type { Options } from '../options.js';

/** What a cron gives to the parts that it loads. */
export interface Host {
  options: Options & { root: string };
  gate: Gate;
  events: EventEmitter;
  /** Runs the function in an async context that no visitor has touched. */
  detached<T>(work: () => T): T;
}
