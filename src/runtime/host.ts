import type { EventEmitter } from 'node:events';
import type { Services } from '../engine/context.js';
import type { Gate } from '../gate.js';
import type { Middleware } from '../model/action.js';
import type { Options } from '../options.js';

export type SiteOptions = Readonly<Options & { root: string }>;

/** What a cron gives to its runtime. */
export interface Host extends Pick<Services, 'detached'> {
  options: SiteOptions;
  gate: Gate;
  events: EventEmitter;
  middleware: readonly Middleware[];
}
