import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { pack, unpack } from '../../dist/src/store/file/codec.js';

const time = fc.integer({ min: 0, max: 4e12 });
const run = fc.record(
  {
    id: fc.string(),
    scheduledAt: time,
    dueAt: time,
    startedAt: time,
    attempt: fc.nat(),
    failures: fc.nat(),
    interruptions: fc.nat(),
    caughtUp: fc.boolean(),
    trigger: fc.constantFrom('visit', 'manual'),
  },
  { noNullPrototype: true },
);
const optional = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const merged = (...parts) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));
const progress = merged(
  fc.record({ cursor: time }),
  optional({
    previousAt: time,
    owner: fc.string(),
    restUntil: time,
    crashes: fc.nat(),
    run: merged(run, optional({ asked: fc.boolean(), cancelling: fc.boolean() })),
  }),
);

test("a job's progress comes back from a journal line as it was", () => {
  const comesBack = (progress) => {
    const line = JSON.stringify(
      pack({ type: 'jobs', updates: [{ id: 'a', version: 1, progress }] }),
    );
    assert.deepEqual(unpack(JSON.parse(line)).updates[0].progress, progress);
  };
  fc.assert(fc.property(progress, comesBack), { seed: 1, numRuns: 500 });
});
