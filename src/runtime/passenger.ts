import type { EventEmitter } from 'node:events';

/** Passenger gives an app 60 s after its `exit` event. The rest is for aborting, recording and `keepAwake`. */
const DRAIN_MS = 48_000;

/** On the global object, so that two copies of this package share one listener. */
const CLOSERS = Symbol.for('visitcron.closers');

type Closer = (timeout: number) => Promise<void>;

const shared = globalThis as { PhusionPassenger?: EventEmitter; [CLOSERS]?: Set<Closer> };

/**
 * Passenger ends an idle app at once, unless something listens for `exit`; then the app must exit
 * by itself. Gives a function that takes the closer off the list.
 */
export function closeOnHostExit(closer: Closer): () => void {
  const passenger = shared.PhusionPassenger;
  if (typeof passenger?.on !== 'function') return () => {};
  if (shared[CLOSERS] === undefined) {
    const closers = new Set<Closer>();
    shared[CLOSERS] = closers;
    // It goes first, so that it can count the app's listeners before `once` removes them.
    passenger.prependListener('exit', async () => {
      const appListens = passenger.listenerCount('exit') > 1;
      await Promise.allSettled([...closers].map((close) => close(DRAIN_MS)));
      if (appListens) return;
      // This is what Passenger does when nothing listens.
      if (process.listenerCount('message') > 0) process.emit('message', 'shutdown', undefined);
      else process.exit(0);
    });
  }
  shared[CLOSERS].add(closer);
  return () => shared[CLOSERS]?.delete(closer);
}
