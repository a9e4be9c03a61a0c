// Fake timers, as Jest and vitest install them, would stop the engine for good: it yields, polls and
// times out by the real clock. The build points the engine's timers here (scripts/real-time.mjs).
import timers from 'node:timers';
import promises from 'node:timers/promises';

/** What @sinonjs/fake-timers, which both use, attaches to each fake. It holds the originals. */
interface FakeClock {
  [original: `_${string}`]: unknown;
  timersPromisesModuleMethods?: { methodName: string; original: unknown }[];
}

const clockOf = (value: unknown) => (value as { clock?: FakeClock }).clock;

/** Looked up at each use, since fakes come and go between tests. */
function unfaked<T>(value: T, key: `_${string}`): T {
  return (clockOf(value)?.[key] as T | undefined) ?? value;
}

/** The fakes of the promises have no clock attached. */
function promised<Name extends 'setTimeout' | 'setImmediate'>(name: Name): (typeof promises)[Name] {
  const replaced = clockOf(timers[name])?.timersPromisesModuleMethods;
  const original = replaced?.find(({ methodName }) => methodName === name)?.original;
  return (original as (typeof promises)[Name] | undefined) ?? promises[name];
}

function forward(owner: object, name: string): (...args: unknown[]) => unknown {
  const key = `_${name}` as const;
  return (...args) => unfaked(Reflect.get(owner, name), key)(...args);
}

export const setTimeout = forward(timers, 'setTimeout');
export const setInterval = forward(timers, 'setInterval');
export const setImmediate = forward(timers, 'setImmediate');
export const clearTimeout = forward(timers, 'clearTimeout');
export const clearInterval = forward(timers, 'clearInterval');
export const clearImmediate = forward(timers, 'clearImmediate');
export const queueMicrotask = forward(globalThis, 'queueMicrotask');
export const nextTick = forward(process, 'nextTick');

export const promisedTimeout: typeof promises.setTimeout = (...args) =>
  promised('setTimeout')(...args);
export const promisedImmediate: typeof promises.setImmediate = (...args) =>
  promised('setImmediate')(...args);

export const performanceNow = (): number => unfaked(performance, '_performance').now();
export const dateNow = (): number => unfaked(Date, '_Date').now();
