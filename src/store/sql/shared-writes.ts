import { setImmediate } from 'node:timers/promises';
import { Batcher } from '../batcher.js';
import { TooLargeError } from './statement-size.js';

/**
 * Lets overlapping calls share a commit. `write` must be atomic: if it finds something too large,
 * each call is written by itself, so that only the one at fault is refused.
 */
export function sharedWrites<Call, Result>(
  size: (waiting: readonly Call[]) => number,
  write: (calls: Call[]) => Promise<Result[]>,
): Batcher<Call, Result> {
  async function oneByOne(calls: Call[]): Promise<Result[]> {
    const answers: Promise<unknown>[] = [];
    for (const call of calls) {
      const answer = write([call]).then(([result]) => result);
      answers.push(answer);
      await answer.catch(() => {});
    }
    // A caller's promise takes on the state of the one with which it is resolved.
    return answers as Result[];
  }
  return new Batcher({
    gather: setImmediate,
    size,
    write: (calls) =>
      write(calls).catch((error) => {
        if (error instanceof TooLargeError && calls.length > 1) return oneByOne(calls);
        throw error;
      }),
  });
}

/** Counts the first calls, up to one that has the same key as an earlier one. */
export function countUntilRepeat<Call>(calls: readonly Call[], keyOf: (call: Call) => string) {
  const seen = new Set<string>();
  for (const call of calls) {
    const key = keyOf(call);
    if (seen.has(key)) break;
    seen.add(key);
  }
  return seen.size;
}
