import { setTimeout as sleep } from 'node:timers/promises';

/** A store that has tried an operation this many times rejects. The pauses add up to half a second. */
export const MAX_TRIES = 12;

/** The pause after so many tries. It is random, so that processes that collided do not again. */
export function backOff(tries: number): Promise<void> {
  return sleep(Math.random() * 2 * tries ** 2);
}
