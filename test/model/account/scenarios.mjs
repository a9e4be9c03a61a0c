import fc from 'fast-check';
import { play } from './play.mjs';

const sometimes = (value) => fc.option(value, { nil: undefined, freq: 2 });
const job = fc.constantFrom(0, 0, 0, 1, 2);
const every = fc.constantFrom(20, 30, 60);
const minutes = fc.constantFrom(0, 1, 8, 20, 45, 90);
const mood = fc.constantFrom('works', 'works', 'throws', 'throws', 'flaky', 'flaky', 'kills');
const policy = { retries: fc.constantFrom(0, 0, 1, 2), retryInterrupted: fc.boolean() };
const catchUp = fc.constantFrom('all', 'all', 'all', 'once', 'skip');
const maxCatchUp = fc.constantFrom(undefined, undefined, undefined, 2);
/** The process is killed at this write. */
const trapWithin = (writes) =>
  sometimes(fc.record({ write: fc.nat(writes), when: fc.constantFrom('before', 'torn', 'after') }));
const trap = trapWithin(1);
const visit = { by: fc.nat(1), minutes, trap: trapWithin(9) };

const step = (weight, type, fields) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const steps = fc.oneof(
  step(12, 'visit', visit),
  step(3, 'sleep', { minutes }),
  step(2, 'restart', { by: fc.nat(2) }),
  step(3, 'setMood', { job, mood }),
  step(1, 'setTaskMood', { mood }),
  step(3, 'deploy', {
    job,
    every: sometimes(every),
    renames: fc.boolean(),
    lastVisit: sometimes(fc.record(visit)),
    trap: trapWithin(5),
  }),
  step(2, 'edit', { job, every, trap }),
  step(1, 'toggle', { job, on: fc.boolean(), trap }),
  step(4, 'retryFailed', { job, trap }),
  step(1, 'dismissFailed', { job }),
  step(3, 'cancelRun', { job }),
  step(2, 'enqueue', { task: fc.record({ ...policy, group: sometimes(fc.constant('g')) }), trap }),
  step(2, 'steerTask', { pick: fc.nat(3), cancels: fc.boolean() }),
);

const scenarios = fc.record({
  jobs: fc.array(fc.record({ every, catchUp, maxCatchUp, mood, ...policy }), {
    minLength: 1,
    maxLength: 2,
  }),
  oneOff: fc.record({ after: fc.constantFrom(1, 30, 200), catchUp, mood, ...policy }),
  taskMood: mood,
  steps: fc.array(steps, { maxLength: 40, size: 'max' }),
});

/** `newStore` gives an empty store. MODEL_RUNS and MODEL_SEED widen the search. */
export function checkAccounts(createCron, newStore, numRuns, more) {
  const { MODEL_RUNS = numRuns, MODEL_SEED = 1 } = process.env;
  const property = fc.asyncProperty(scenarios, (scenario) =>
    play(scenario, createCron, newStore()),
  );
  return fc.assert(property, { numRuns: Number(MODEL_RUNS), seed: Number(MODEL_SEED), ...more });
}
