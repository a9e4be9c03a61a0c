import fc from 'fast-check';
import { checkScenarios, sometimes, step } from '../scenarios.mjs';
import { HANDLERS, RulesSite, WORKERS } from './site.mjs';

const by = fc.nat(WORKERS - 1);
const handler = fc.constantFrom(...HANDLERS);
const fields = {
  handler,
  name: sometimes(fc.constantFrom('a', 'b')),
  outcomes: fc.array(fc.constantFrom('error', 'permanent', 'later'), { maxLength: 2 }),
  isSlow: fc.boolean(),
  retries: fc.nat(1),
};
const plain = fc.record(fields);
const debounced = fc.record({
  ...fields,
  handler: fc.constantFrom('both', 'free'),
  name: fc.constant('a'),
  debounce: fc.constantFrom(3, 6),
  maxWait: sometimes(fc.constantFrom(6, 7)),
});
const trap = fc.record({ write: fc.nat(1), when: fc.constantFrom('before', 'torn', 'after') });

const steps = fc.oneof(
  step(3, 'visit', { by }),
  step(5, 'visitAll', {}),
  step(4, 'endRun', { by }),
  step(2, 'restart', { by }),
  step(5, 'sleep', { minutes: fc.integer({ min: 1, max: 5 }) }),
  step(2, 'sleep', { minutes: fc.constantFrom(-30, -2, 10, 60, 3000) }),
  step(2, 'enqueue', { task: plain }),
  step(5, 'enqueue', { task: debounced }),
  step(2, 'enqueueDuringRuns', { task: debounced }),
  step(4, 'enqueueMany', {
    tasks: fc.array(fc.oneof(plain, plain, debounced), { minLength: 1, maxLength: 6 }),
    trap: sometimes(trap),
  }),
  step(2, 'steer', {
    call: fc.constantFrom('retryTasks', 'cancelTasks'),
    filter: fc.record(
      { state: fc.constantFrom('failed', 'waiting'), handler },
      { requiredKeys: ['state'] },
    ),
  }),
);

const scenarios = fc.record({
  limits: fc.record({
    count: fc.integer({ min: 1, max: 3 }),
    minutes: fc.constantFrom(5, 10, 60),
    concurrency: fc.integer({ min: 1, max: 2 }),
  }),
  steps: fc.array(steps, { maxLength: 40, size: 'max' }),
});

async function play(scenario, store) {
  const site = new RulesSite(scenario.limits, store);
  try {
    for (const one of scenario.steps) {
      await site[one.type](one);
      await site.check();
    }
    await site.drain();
  } finally {
    await site.close();
  }
}

/** `newStore` gives an empty store. */
export const checkRules = (newStore, numRuns, more) =>
  checkScenarios(scenarios, (scenario) => play(scenario, newStore()), numRuns, more);
