// The SQL stores against the memory store, on calls that nobody has thought of.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { memoryStore } from '../../src/store/memory.ts';
import { operations, stateOf } from '../store/support/operations.mjs';
import { DATABASES, openSite, startDatabase } from './support/databases.mjs';

const SEEDS = Number(process.env.MODEL_RUNS ?? 2);

for (const kind of DATABASES) {
  describe(`the store on ${kind}`, () => {
    let server;
    before(async () => {
      server = await startDatabase(kind);
    });
    after(() => server?.close());

    for (let seed = 1; seed <= SEEDS; seed++) {
      test(`answers random calls as the memory store does, with seed ${seed}`, async (t) => {
        const { site } = await openSite(t, server.describe());
        const memory = await memoryStore().connect({ id: 'site' });
        for (const [index, [name, values, act]] of operations(seed, 500).entries()) {
          const called = `call ${index}: ${name} ${JSON.stringify(values).replace(/\.{9,}/g, '…')}`;
          assert.deepEqual([called, await act(site)], [called, await act(memory)]);
          if (index % 5 < 4) continue;
          assert.deepEqual([called, await stateOf(site)], [called, await stateOf(memory)]);
        }
      });
    }
  });
}
