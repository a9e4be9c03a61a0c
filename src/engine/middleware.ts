import type { Middleware, RunContext } from '../model/action.js';
import { Suspension } from './steps/suspension.js';

/** What `callThrough` gives if a middleware has chosen not to call `next`. */
export const SKIPPED = Symbol('skipped');

/**
 * Calls `code` inside the functions given to `use`, the first outermost, as Koa does. It settles
 * only when `code` has, so no middleware can end a run whose code is still going. `misused` is told of
 * a mistake that comes too late to fail the run.
 */
export async function callThrough(
  middleware: readonly Middleware[],
  run: RunContext,
  code: () => unknown,
  misused: (message: string) => void,
): Promise<typeof SKIPPED | undefined> {
  const { signal } = run;
  let running: Promise<unknown> | undefined;
  // A run that was stopped has failed, even if its code hangs or goes on to return.
  const callCode = () =>
    new Promise<void>((resolve, reject) => {
      signal.throwIfAborted();
      // A suspension is no failure, and a middleware must not undo the work of the saved steps.
      const isSuspended = () => signal.reason instanceof Suspension;
      signal.addEventListener('abort', () => isSuspended() || reject(signal.reason));
      running = (async () => code())();
      running.then(
        () => resolve(),
        (error) => (isSuspended() ? resolve() : reject(error)),
      );
    });
  const callFrom = async (index: number): Promise<void> => {
    const wrapper = middleware[index];
    if (wrapper === undefined) return callCode();
    let inner: Promise<void> | undefined;
    let hasSettled = false;
    let hasEnded = false;
    const next = () => {
      if (hasEnded) return refuseLateCall(misused);
      if (inner) return Promise.reject(new Error('A middleware called next() twice'));
      inner = callFrom(index + 1).finally(() => {
        hasSettled = true;
      });
      inner.catch(() => {});
      return inner;
    };
    try {
      await wrapper(run, next);
    } finally {
      hasEnded = true;
    }
    // A middleware that did not wait for the result has not handled a failure.
    if (!hasSettled) await inner;
  };
  try {
    await callFrom(0);
    return running ? undefined : SKIPPED;
  } finally {
    await running?.catch(() => {});
  }
}

/** The attempt is over, so its code would run with no claim, no timeout and no record. */
function refuseLateCall(misused: (message: string) => void): Promise<never> {
  const message =
    'A middleware called next() after it had ended, which runs nothing. Make it return a promise that waits for next(), as in Koa.';
  misused(message);
  const refusal = Promise.reject(new Error(message));
  // The caller is a callback that awaits nothing, and an unhandled rejection would end the site.
  refusal.catch(() => {});
  return refusal;
}
