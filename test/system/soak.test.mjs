import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ROWS_PER_SAVE } from '../soak/resumable.mjs';
import { RULE_FAULTS } from '../soak/rules-judge.mjs';
import { soak } from '../soak/soak.mjs';
import { DATABASES, startDatabase } from './support/databases.mjs';

const SHORT = { slots: 4000, tasks: 800, files: 100, kills: 40, processes: 6, seed: 1 };

const TINY = { slots: 1000, tasks: 400, files: 0, kills: 10, processes: 3, seed: 1 };
const MUST_HAVE = [
  'tasks',
  'files',
  'spills',
  'kills in a run',
  'kills in a resumable run',
  'retried after three interruptions',
  'sleeps ended',
  'saves of a former holder refused',
  'starts that used up the rate',
  'runs that took the last place',
  'debounced enqueues during a run',
  'enqueueMany calls',
];

function assertSound(t, verdict) {
  const { figures } = verdict;
  t.diagnostic(JSON.stringify(figures));
  assert.ok(verdict.ok, JSON.stringify(verdict, null, 2));
  for (const name of MUST_HAVE) assert.ok(figures[name] > 0, `The soak had no ${name}`);
  assert.ok(figures['most repeated in one attempt'] <= ROWS_PER_SAVE);
}

test('on the file store, kills lose nothing and repeat nothing', async (t) => {
  const verdict = await soak(SHORT);
  assertSound(t, verdict);
  assert.ok(verdict.figures.compactions > 0 && verdict.figures['stale locks planted'] > 0);
});

test('the soak fails once the claim check is removed', async () => {
  const { ok, faults } = await soak({ ...SHORT, kills: 15, mutation: 'claim-check' });
  assert.equal(ok, false);
  assert.ok(faults['claimed twice'] > 0, JSON.stringify(faults));
});

for (const [mutation, store, expected] of [
  ['lost-saves', 'loses saves', ['saved work repeated', 'saved results changed']],
  [
    'save-fence',
    "accepts a former holder's saves",
    ['saves of a former holder accepted', 'saves left behind'],
  ],
  ['begun-steps', 'takes a checkpoint for a finished step', ['rows skipped']],
]) {
  test(`the soak fails on a store that ${store}`, async () => {
    const { ok, faults } = await soak({ ...TINY, mutation });
    assert.equal(ok, false);
    for (const name of expected) assert.ok(faults[name] > 0, JSON.stringify(faults));
  });
}

test("the soak fails on a store that breaks each of the queue's rules", async () => {
  const mutation = ['rate', 'concurrency', 'debounce', 'cut-batch'];
  const { faults } = await soak({ ...TINY, slots: 1, kills: 0, processes: 2, mutation });
  for (const name of RULE_FAULTS) assert.ok(faults[name] > 0, JSON.stringify(faults));
});

for (const kind of DATABASES) {
  test(`on ${kind}, kills on two hosts lose nothing and repeat nothing`, async (t) => {
    const server = await startDatabase(kind);
    t.after(() => server.close());
    const size = { ...SHORT, slots: 2000, kills: 25, processes: 4 };
    assertSound(t, await soak({ ...size, database: server.describe() }));
  });
}
