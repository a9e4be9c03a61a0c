import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 3;
let sliceEnd = 0;

/** Awaited between the steps of long work. Every few milliseconds it lets the site answer requests. */
export async function yieldToRequests(): Promise<void> {
  if (performance.now() < sliceEnd) return;
  await setImmediate();
  sliceEnd = performance.now() + SLICE_MS;
}
