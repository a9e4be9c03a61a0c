import { setImmediate } from 'node:timers/promises';

/** Work that can pause at each `yield`. */
export type Steps<Result> = Generator<void, Result, void>;

const SLICE_MS = 3;

/** Lets the site answer requests between slices of the work. */
export async function runPaced<Result>(steps: Steps<Result>): Promise<Result> {
  let restAt = performance.now() + SLICE_MS;
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() < restAt) continue;
    await setImmediate();
    restAt = performance.now() + SLICE_MS;
  }
}

export function runAtOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
