import fc from 'fast-check';
import { play } from './play.mjs';

export const MOMENTS = ['before', 'torn', 'nearly whole', 'after'];

/** In place of a store: the site then opens the file store itself, as it does by default. */
export const onFiles = () => undefined;

export const sometimes = (value) => fc.option(value, { nil: undefined, freq: 2 });
const by = fc.nat(1);
const job = fc.nat(2);
const every = fc.constantFrom(5, 10, 15, 60);
const catchUp = fc.constantFrom('all', 'all', 'once', 'skip');
const declared = fc.record({ every, catchUp, retries: fc.nat(2), failing: fc.boolean() });
const trapWithin = (writes) =>
  sometimes(
    fc.record({ write: fc.nat(writes), when: fc.constantFrom(...MOMENTS), fatal: fc.boolean() }),
  );
const trap = trapWithin(2);
const task = fc.record({
  id: sometimes(fc.constantFrom('a', 'b', '__proto__')),
  group: sometimes(fc.constantFrom('g', 'h')),
  priority: fc.constantFrom(2, 2, 1, 3, 4),
  delay: fc.constantFrom(0, 0, 0, 3, 30),
  retries: fc.nat(2),
  fails: fc.constantFrom(0, 0, 1, 2),
});

export const step = (weight, type, fields) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const steps = fc.oneof(
  step(8, 'visit', { by, trap: trapWithin(7) }),
  step(6, 'sleep', { minutes: fc.integer({ min: 1, max: 90 }) }),
  step(1, 'visitOnTime', { by }),
  step(2, 'stepBack', { minutes: fc.integer({ min: 1, max: 45 }) }),
  step(2, 'restart', { by: fc.nat(2), trap }),
  step(2, 'edit', { by, job, trap, every, catchUp }),
  step(2, 'toggle', { by, job, trap, on: fc.boolean() }),
  step(1, 'reset', { by, job, trap }),
  step(1, 'deploy', { by, job, trap, declared }),
  step(4, 'enqueue', {
    tasks: fc.array(task, { minLength: 1, maxLength: 6 }),
    trap: trapWithin(7),
  }),
  step(1, 'enqueueAndRun', { by, task, trap }),
);

const scenarios = fc.record({
  jobs: fc.array(declared, { minLength: 1, maxLength: 3 }),
  sizeLimit: sometimes(fc.integer({ min: 1, max: 3 })),
  trap,
  steps: fc.array(steps, { maxLength: 30, size: 'max' }),
});

/** `newStore` gives an empty store. */
export const checkModel = (newStore, numRuns, more) =>
  checkScenarios(scenarios, (scenario) => play(scenario, newStore()), numRuns, more);

/** MODEL_RUNS and MODEL_SEED widen the search. */
export function checkScenarios(arbitrary, playOne, numRuns, more) {
  const { MODEL_RUNS = numRuns, MODEL_SEED = 1 } = process.env;
  const property = fc.asyncProperty(arbitrary, async (scenario) => {
    await playOne(scenario);
  });
  return fc.assert(property, { numRuns: Number(MODEL_RUNS), seed: Number(MODEL_SEED), ...more });
}

/** Plays `scenarioWith(trap)` with a fault at each write in turn. Gives how many writes it has. */
export async function atEachWrite(newStore, faults, scenarioWith) {
  for (let write = 0; ; write++) {
    for (const fault of faults) {
      const trap = { write, ...fault };
      const strikes = await play(scenarioWith(trap), newStore()).catch((cause) => {
        throw new Error(`With ${JSON.stringify(trap)}: ${cause.message}`, { cause });
      });
      if (strikes === 0) return write;
    }
  }
}

export const faultsAt = (moments) =>
  moments.flatMap((when) => [true, false].map((fatal) => ({ when, fatal })));

const plain = { priority: 2, delay: 0, retries: 1, fails: 0 };
const backlog = { every: 15, catchUp: 'all', retries: 1, failing: false };

/** A visit that finds a backlog, a group with a retry, and two spilled tasks. */
export const busyVisit = (trap) => ({
  jobs: [backlog],
  sizeLimit: 3,
  steps: [
    {
      type: 'enqueue',
      tasks: [{ ...plain, group: 'g', fails: 1 }, { ...plain, group: 'g' }, plain, plain, plain],
    },
    { type: 'sleep', minutes: 30 },
    { type: 'visit', by: 0, trap },
    { type: 'visit', by: 1 },
  ],
});

/** A visit that takes the journal past the size at which it is compacted. */
export const compactingVisit = (trap) => ({
  jobs: [backlog],
  steps: [
    {
      type: 'enqueue',
      tasks: [...Array(3).fill({ ...plain, padding: 698_000 }), { ...plain, delay: 60 }],
    },
    { type: 'sleep', minutes: 60 },
    { type: 'visit', by: 0, trap },
    { type: 'visit', by: 1 },
  ],
});
