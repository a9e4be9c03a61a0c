import type { AnyHandler, Handler, HandlerInstance, RunContext } from './action.js';

/**
 * Why a handler cannot be called, or null if it can. A generator, or one written as `(job, done)`,
 * would count as a success with its work undone. `length` leaves out default and rest parameters.
 * This function is also sent to child processes as text, so it uses nothing from outside itself.
 */
export function whyUncallable(handler: unknown): string | null {
  const owner = typeof handler === 'function' ? handler.prototype : handler;
  const called: unknown = typeof owner?.execute === 'function' ? owner.execute : handler;
  if (typeof called !== 'function') return null;
  if (Object.prototype.toString.call(called).includes('Generator')) {
    return 'is a generator function, so calling it would run none of its code. Make it an async function.';
  }
  if (called.length < 2) return null;
  return (
    'takes a second parameter, as in (job, done), but is given only the run and no callback. ' +
    'Remove that parameter, and return a promise or throw.'
  );
}

export function isHandler(value: unknown): value is AnyHandler {
  return typeof value === 'function' || typeof Object(value).execute === 'function';
}

/** Calls a function, or the method `execute` of an instance, or of a new one if it is a class. */
export function callHandler(handler: AnyHandler, run: RunContext): unknown {
  if (typeof handler !== 'function') return handler.execute(run);
  if (typeof handler.prototype?.execute !== 'function') return (handler as Handler)(run);
  return new (handler as new () => HandlerInstance)().execute(run);
}
