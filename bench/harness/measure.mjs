import { setTimeout as sleep } from 'node:timers/promises';
import { rounds } from './settings.mjs';

/** Runs each contender once a round, and lets a different one go first each time. */
export async function alternate(usualRounds, contenders) {
  const names = Object.keys(contenders);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds(usualRounds); round++) {
    for (const place of names.keys()) {
      const name = names[(place + round) % names.length];
      samples[name].push(await contenders[name](round));
    }
  }
  return samples;
}

/** `{ key: () => trial(key) }` for each key. */
export const each = (keys, trial) =>
  Object.fromEntries(keys.map((key) => [key, (round) => trial(key, round)]));

export const pluck = (samples, key) => samples.map((sample) => sample[key]);

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Milliseconds. */
export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Repeats `work`, which gives how many units it did, for `ms`. Gives units a second. */
export function rateOf(ms, work) {
  const began = performance.now();
  let units = 0;
  do units += work();
  while (performance.now() - began < ms);
  return (units * 1000) / (performance.now() - began);
}

/** Calls `work(0)` to `work(count - 1)`, with `width` calls under way at a time. */
export async function inFlight(width, count, work) {
  let next = 0;
  const lane = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
}

export async function until(check) {
  while (!(await check())) await sleep(1);
}

/** Bytes that survive a collection, on and off the heap. */
export function liveBytes() {
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

/** The median milliseconds of a few calls of each function, which gets the call's number. */
export async function perCall(calls, works) {
  const costs = {};
  for (const [name, work] of Object.entries(works)) {
    const times = [];
    for (let call = 0; call < calls; call++) times.push(await timed(() => work(call)));
    costs[name] = median(times);
  }
  return costs;
}
