// The same work for every engine. In each of the other files, `open(settings, body)` gives a function
// that starts one run of `body` and resolves once the run's success is recorded.
import assert from 'node:assert/strict';
import { inFlight, timed } from '../harness/measure.mjs';
import { refreshStatistics } from '../harness/postgres.mjs';
import { size } from '../harness/settings.mjs';

const STEPS = 100;
const PHASE_MS = size(500, 30);
let called = 0;

async function body(step) {
  for (let index = 0; index < STEPS; index++) {
    const result = await step(`step${index}`, async () => {
      called++;
      return index;
    });
    assert.equal(result, index);
  }
}

async function stepRate(run, width) {
  called = 0;
  let runs = 0;
  const end = performance.now() + PHASE_MS;
  const lane = async () => {
    do await run(runs++);
    while (performance.now() < end);
  };
  const ms = await timed(() => inFlight(width, width, lane));
  assert.equal(called, runs * STEPS);
  return (called / ms) * 1000;
}

/** Steps a second, by the number of runs at once. */
export async function trial(settings) {
  const { widths, engine, store } = settings;
  const concurrency = Math.max(...widths);
  const run = await (await import(`./${engine}.mjs`)).open({ ...settings, concurrency }, body);
  // This compiles the code, and opens every connection of the pool.
  await stepRate(run, concurrency);
  await refreshStatistics(store);
  const rates = {};
  for (const width of widths) rates[width] = await stepRate(run, width);
  return rates;
}
