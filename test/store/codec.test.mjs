import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { pack, unpack } from '../../src/store/file/codec.ts';
import { end, run, task } from '../../src/testing/conformance/samples.ts';

const time = fc.integer({ min: 0, max: 4e12 });
const openRun = fc.record(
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
    run: merged(openRun, optional({ asked: fc.boolean(), cancelling: fc.boolean() })),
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

test('a record with no extra field takes no room for one, and an end keeps its own', () => {
  const plain = end(task('t'), null, run('t', null));
  const packEnd = (one) => pack({ type: 'hand', ends: [one], owner: 'a', now: 0, claims: [] });
  const [row] = packEnd(plain)[1];
  assert.deepEqual([row.length, row[3].length], [5, 14]);
  assert.equal(pack({ type: 'task', task: task('t', { notes: undefined }) })[1].length, 15);

  const extended = { ...plain, later: [1] };
  assert.deepEqual(unpack(JSON.parse(JSON.stringify(packEnd(extended)))).ends, [extended]);
});
