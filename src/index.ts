import { checkOptions } from './check-options.js';
import { Cron } from './cron.js';
import { bundledRoot } from './definitions/bundled-root.js';
import { resolvePath } from './model/home.js';
import type { Handlers, Options } from './options.js';
import type { Origin } from './runtime/facade.js';

export type { ActionSummary } from './actions/summary.js';
export type * from './api/types.js';
export type { Cron } from './cron.js';
export type { Gate } from './gate.js';
export type { Handler, HandlerInstance, Middleware, RunContext } from './model/action.js';
export type { Alert } from './model/alert.js';
export type { Bundle } from './model/bundle.js';
export { PermanentError, RetryLater } from './model/errors.js';
export type * from './model/inputs.js';
export type { Logger } from './model/log.js';
export type { Problem } from './model/problem.js';
export type { RunStatus, Trigger } from './model/run.js';
export type { Run } from './model/run-view.js';
export type { Progress, StepContext } from './model/step.js';
export type { HandlerLimit } from './model/task.js';
export type * from './model/task-input.js';
export type { AlertOptions, Handlers, KeepAwakeOptions, Options, QueueOptions } from './options.js';
export type { Duration, ScheduleSpec } from './schedule/types.js';
export type { Store } from './store/contract.js';

/** On the global object, since a tool and the site's config may load different copies of this file. */
const DEFAULTS = Symbol.for('visitcron.defaults');
const shared = globalThis as { [DEFAULTS]?: Options };

/** It is synchronous, and opens no store. An unknown or mistyped option throws at once. */
export function createCron<Context = unknown, Named extends Handlers<Context> = Handlers<Context>>(
  options: Options<Context, Named> = {},
): Cron<Context, Named> {
  checkOptions(options);
  const all = { ...shared[DEFAULTS], ...options } as Options;
  const root = all.root ?? (all.bundle && !all.guest ? bundledRoot(all.bundle.site) : '.');
  let origin: Origin | undefined;
  // Dev servers set it, and test runners and hosts do not.
  if (process.env.NODE_ENV === 'development' && !all.guest && !all.now) {
    origin = { madeAt: performance.now(), stack: '' };
    Error.captureStackTrace(origin, createCron);
  }
  return new Cron({ ...all, root: resolvePath(root) }, origin);
}

/** Sets options for every cron made after it. A tool calls it before it imports a site's config. */
export function setDefaults(options: Options): void {
  checkOptions(options);
  shared[DEFAULTS] = options;
}
