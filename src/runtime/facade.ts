import type { EventEmitter } from 'node:events';
import type { Services } from '../engine/context.js';
import type { Gate } from '../gate.js';
import type { Middleware } from '../model/action.js';
import type { Options } from '../options.js';

export type SiteOptions = Readonly<Options & { root: string }>;

/** When and where a cron was made that a hot reload may replace. */
export interface Origin {
  /** By `performance.now()`. */
  madeAt: number;
  /** It starts at the call of `createCron`. */
  stack: string;
}

/** What the facade, which is the public `Cron` object, gives to its runtime. */
export interface Facade extends Pick<Services, 'detached'> {
  options: SiteOptions;
  gate: Gate;
  events: EventEmitter;
  middleware: readonly Middleware[];
  origin: Origin | undefined;
  /** A framework is building the site, and will end the process without warning. */
  isBuilding: boolean;
  /** Sends the cron's calls and triggers to another runtime from now on. */
  replace(runtime: object): void;
}
