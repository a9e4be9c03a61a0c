import fc from 'fast-check';
import { play } from './play.mjs';

const sometimes = (value) => fc.option(value, { nil: undefined, freq: 2 });
/** Time in a scenario is counted in turns of the event loop, so that a seed repeats. */
const turns = fc.constantFrom(0, 0, 0, 1, 2, 5, 12, 40);
const made = fc.constantFrom('made0', 'made0', 'made1');
const job = fc.constantFrom('declared0', 'declared0', 'declared1', 'made0', 'made0', 'made1');
const task = fc.constantFrom('a', 'b');
const work = { takes: turns, fails: fc.constantFrom(0, 0, 0, 1, 2), retries: fc.nat(1) };

/** A step begins `after` the one before it began, whether or not that has ended. */
const step = (weight, type, fields) => ({
  weight,
  arbitrary: fc.record({
    type: fc.constant(type),
    by: fc.nat(1),
    after: turns,
    thenLists: fc.boolean(),
    ...fields,
  }),
});

const CALLS = [
  step(6, 'scheduleOnce', { takes: turns }),
  step(4, 'schedule', { id: made, takes: turns }),
  step(3, 'remove', { id: made }),
  step(4, 'edit', { id: job }),
  step(2, 'enable', { id: job }),
  step(2, 'disable', { id: job }),
  step(3, 'runNow', { id: job, wait: fc.boolean() }),
  step(2, 'cancelRun', { id: job }),
  step(6, 'enqueue', {
    id: sometimes(task),
    group: sometimes(fc.constant('g')),
    wait: fc.constantFrom(false, false, true),
    overruns: fc.constantFrom(false, false, false, false, true),
    ...work,
  }),
  step(2, 'retryTask', { id: task }),
  step(2, 'cancelTask', { id: task }),
  step(4, 'runDue'),
  step(1, 'health'),
  step(1, 'restart'),
  step(3, 'sleep', { minutes: fc.integer({ min: 1, max: 12 }) }),
];

const FAULTS = {
  'slow answers': [],
  'lost replies': [step(4, 'loseReply', { answers: fc.nat(5) })],
  failovers: [step(4, 'failOver', { commits: fc.integer({ min: 1, max: 4 }) })],
};

export const FAULT_KINDS = Object.keys(FAULTS);

const scenariosWith = (faults) =>
  fc.record({
    concurrency: fc.integer({ min: 1, max: 3 }),
    /** How late the store's answers are, in rotation. */
    delays: fc.array(turns, { minLength: 1, maxLength: 11 }),
    /** How much later still the answers to writes that have to reach the disk are. */
    syncs: fc.array(fc.constantFrom(0, 3, 20, 80), { minLength: 1, maxLength: 5 }),
    steps: fc.array(fc.oneof(...CALLS, ...FAULTS[faults]), { maxLength: 40, size: 'max' }),
  });

/** `product` has `createCron` and `memoryStore`. MODEL_RUNS and MODEL_SEED widen the search. */
export function checkOverlaps(product, faults, numRuns) {
  const { MODEL_RUNS = numRuns, MODEL_SEED = 1, MODEL_SHRINK } = process.env;
  const property = fc.asyncProperty(scenariosWith(faults), (scenario) => play(product, scenario));
  return fc.assert(property, {
    numRuns: Number(MODEL_RUNS),
    seed: Number(MODEL_SEED),
    // Each step of shrinking a hang has to wait it out, so that is done only on request.
    endOnFailure: !MODEL_SHRINK,
    includeErrorInReport: true,
  });
}
