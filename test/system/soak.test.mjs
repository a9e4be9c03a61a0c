import assert from 'node:assert/strict';
import { test } from 'node:test';
import { soak } from '../soak/soak.mjs';
import { DATABASES, startDatabase } from './support/databases.mjs';

const SHORT = { slots: 4000, tasks: 800, files: 100, kills: 40, processes: 6, seed: 1 };

function assertSound(verdict) {
  const { figures } = verdict;
  assert.ok(verdict.ok, JSON.stringify(verdict, null, 2));
  for (const name of ['tasks', 'files', 'spills', 'kills in a run']) {
    assert.ok(figures[name] > 0, `The soak had no ${name}`);
  }
}

test('on the file store, kills lose nothing and repeat nothing', async () => {
  const verdict = await soak(SHORT);
  assertSound(verdict);
  assert.ok(verdict.figures.compactions > 0 && verdict.figures['stale locks planted'] > 0);
});

test('the soak fails once the claim check is removed', async () => {
  const { ok, faults } = await soak({ ...SHORT, kills: 15, mutation: 'claim-check' });
  assert.equal(ok, false);
  assert.ok(faults['claimed twice'] > 0, JSON.stringify(faults));
});

for (const kind of DATABASES) {
  test(`on ${kind}, kills on two hosts lose nothing and repeat nothing`, async (t) => {
    const server = await startDatabase(kind);
    t.after(() => server.close());
    const size = { ...SHORT, slots: 2000, kills: 25, processes: 4 };
    assertSound(await soak({ ...size, database: server.describe() }));
  });
}
