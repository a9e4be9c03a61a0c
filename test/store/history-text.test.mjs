// The file store's bound on the text of runs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileStore } from '../../src/store/file/store.ts';
import { matchRuns } from '../../src/store/migrate/contents.ts';
import { ALL, newJob, range, run } from '../../src/testing/conformance/samples.ts';
import { write } from '../../src/testing/conformance/scene.ts';
import { scratchSite } from '../support/site.mjs';
import { using } from './support/filled-store.mjs';

const output = 'o'.repeat(16_000);
const cause = { status: 'failed', error: 'e'.repeat(1000), stack: 's'.repeat(8000) };
const runsOf = (jobId, name, count, more) => range(count).map((n) => run(name + n, jobId, more));

/** Records each list for its job, and gives what is kept, oldest first. */
function kept(t, ...lists) {
  return using(fileStore(scratchSite(t).stateDir), async (store) => {
    for (const runs of lists) await write(store, newJob(runs[0].jobId, { runs }));
    return (await store.runs(ALL)).toReversed();
  });
}

test("the output of successes takes nothing from failures' text", async (t) => {
  const failures = runsOf('a', 'bad', 60, { ...cause, output });
  const runs = await kept(t, [...failures, ...runsOf('a', 'good', 1200, { output })]);
  assert.deepEqual(runs.slice(0, 60), failures);
});

test('stacks are bounded, and the newest outlast the output beside them', async (t) => {
  const lists = range(4).map((n) => runsOf(`job${n}`, `${n}.`, 400, { ...cause, output }));
  const runs = await kept(t, ...lists);
  assert.equal(runs.length, 1600);
  assert.ok(JSON.stringify(runs).length < 9_000_000);
  assert.ok(runs.slice(-200).every(({ stack }) => stack === cause.stack));
  assert.deepEqual([runs[0].stack, runs[0].error.length, runs[0].output], [undefined, 200, '']);

  const source = lists.flat();
  assert.deepEqual(matchRuns(source, runs), { reached: 1600 });
  for (const wrong of [{ stack: 'other' }, { error: 'other' }, { error: null }, { output: 'x' }])
    assert.equal(matchRuns(source, [{ ...runs[0], ...wrong }]).mismatch, 'run "0.0"');
});

test('long descriptions are bounded, and the newest is whole', async (t) => {
  const source = runsOf('a', 'r', 40, { description: 'd'.repeat(500_000) });
  const runs = await kept(t, source);
  assert.ok(JSON.stringify(runs).length < 7_000_000);
  assert.deepEqual([runs[0].description.length, runs.at(-1)], [200, source.at(-1)]);
  assert.deepEqual(matchRuns(source, runs), { reached: 40 });
});
