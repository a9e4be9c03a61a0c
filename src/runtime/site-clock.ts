import type { Options } from '../options.js';

/**
 * The site's clock, in milliseconds even if `now` gives a Date. It is tried here, since a time that
 * is not a number would be written into every job's state.
 */
export function siteClock({ now }: Options): () => number {
  if (now === undefined) return () => Date.now();
  const time: unknown = now();
  if (!Number.isFinite(time instanceof Date ? time.getTime() : time)) {
    throw new TypeError(`The option "now" must give milliseconds, but gave ${String(time)}`);
  }
  return () => Number(now());
}
