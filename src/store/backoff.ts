import { setTimeout as sleep } from 'node:timers/promises';

/** An operation rejects after this many tries, whose pauses add up to about half a second. */
export const MAX_TRIES = 12;

/** The pause after so many tries. It is random, so that processes that collided do not again. */
export function backOff(tries: number): Promise<void> {
  return sleep(Math.random() * 2 * tries ** 2);
}
