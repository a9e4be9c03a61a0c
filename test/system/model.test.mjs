import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import {
  atEachWrite,
  busyVisit,
  checkModel,
  compactingVisit,
  faultsAt,
  MOMENTS,
  onFiles,
} from '../model/scenarios.mjs';
import { DATABASES, openPool, openStore, startDatabase } from './support/databases.mjs';

test('on files, a busy visit survives every kind of fault at each of its writes', async () => {
  assert.ok((await atEachWrite(onFiles, faultsAt(MOMENTS), busyVisit)) > 10);
});

test('a compaction survives a crash or an error at each of its writes', async () => {
  assert.ok((await atEachWrite(onFiles, faultsAt(['torn']), compactingVisit)) > 10);
});

for (const kind of DATABASES) {
  describe(kind, () => {
    let server;
    let pool;
    before(async () => {
      server = await startDatabase(kind);
      pool = openPool(server.describe());
    });
    after(async () => {
      await pool?.end();
      await server?.close();
    });
    const newStore = () => openStore(server.describe(), pool).store;

    test('the store does what the model says', () => checkModel(newStore, 25));

    test('a busy visit survives a lost reply to each of its writes', async () => {
      assert.ok((await atEachWrite(newStore, [{ when: 'after', fatal: false }], busyVisit)) > 10);
    });
  });
}
