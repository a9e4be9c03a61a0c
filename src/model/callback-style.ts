import type { Handler, RunContext } from './action.js';

/**
 * Why a handler cannot be called, or null if it can. One written as `(job, done)` would count as
 * a success when it returned, and end the process when it called `done`. `length` leaves out
 * default and rest parameters. It is also sent to child processes as text, so it stands alone.
 */
export function whyUncallable(handler: unknown): string | null {
  if (typeof handler !== 'function') return null;
  const execute: unknown = handler.prototype?.execute;
  if ((typeof execute === 'function' ? execute : handler).length < 2) return null;
  return (
    'takes a second parameter, as in (job, done), but is given only the run and no callback. ' +
    'Remove that parameter, and return a promise or throw.'
  );
}

/** Calls a function, or the method `execute` of a new instance if it is a class. */
export function callHandler(handler: Handler, run: RunContext): unknown {
  if (typeof handler.prototype?.execute !== 'function') return handler(run);
  return new (handler as unknown as new () => { execute: Handler })().execute(run);
}
