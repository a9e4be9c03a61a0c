import { setTimeout } from 'node:timers/promises';

/** A timer with a longer delay than this would fire at once. */
export const MAX_DELAY = 2 ** 31 - 1;

/** Waits for `work`, but no longer than `ms`, and keeps the process alive meanwhile. */
export async function within(ms: number, work: Promise<unknown>): Promise<void> {
  const over = new AbortController();
  const limit = setTimeout(Math.min(ms, MAX_DELAY), null, { signal: over.signal }).catch(() => {});
  await Promise.race([work, limit]).finally(() => over.abort());
}

/** Someone awaits this, so the process must not end as if it had nothing left to do. */
export function keepingAlive<T>(work: Promise<T>): Promise<T> {
  const timer = setInterval(() => {}, 60_000);
  return work.finally(() => clearInterval(timer));
}
