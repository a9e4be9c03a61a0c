import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { checkRules } from '../model/rules/scenarios.mjs';
import {
  atEachWrite,
  busyVisit,
  checkModel,
  compactingVisit,
  faultsAt,
  MOMENTS,
  onFiles,
} from '../model/scenarios.mjs';
import { ON_SOURCE } from '../support/source.mjs';
import { DATABASES, openPool, openStore, startDatabase } from './support/databases.mjs';

test('on files, a busy visit survives every kind of fault at each of its writes', async () => {
  assert.ok((await atEachWrite(onFiles, faultsAt(MOMENTS), busyVisit)) > 10);
});

test('a compaction survives a crash or an error at each of its writes', async () => {
  assert.ok((await atEachWrite(onFiles, faultsAt(['torn']), compactingVisit)) > 10);
});

async function verdictOn(...args) {
  const mutant = fileURLToPath(new URL('../model/mutant.mjs', import.meta.url));
  return (await promisify(execFile)(process.execPath, [ON_SOURCE, mutant, ...args])).stdout;
}

for (const fault of ['gate', 'groups', 'owed', 'receipts', 'rescue']) {
  test(`the model finds a fault that was put into ${fault}`, async () => {
    assert.match(await verdictOn(fault), /^(job\d|task|attempt) /);
  });
}

for (const [fault, verdict] of Object.entries({
  'due-slot': /^job.* was lost in silence/,
  'failed-slots': /^job.* (health is silent|has the failed slots null)/,
  failure: /^job.* health is silent/,
  replay: /^job.* (was next|never did what it owed)/,
  'former-ids': /^job.* and then as /,
  memo: /^job.* ran again unasked/,
  'failed-tasks': /^task .* was lost in silence/,
  'failed-count': /^task .* health is silent/,
})) {
  test(`the account finds a fault that was put into ${fault}`, async () => {
    assert.match(await verdictOn(fault, 'account'), verdict);
  });
}

for (const [fault, verdict] of Object.entries({
  rate: /^task .* ran over the rate/,
  concurrency: /^task .* ran over the concurrency limit/,
  debounce: /^task .* (was answered|ran with other arguments)/,
  'max-wait': /^task .* did not run/,
  'one-by-one': /^tasks of one enqueueMany were added in part/,
})) {
  test(`the model of the queue's rules finds a fault that was put into ${fault}`, async () => {
    assert.match(await verdictOn(fault, 'rules'), verdict);
  });
}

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

    test("the store keeps the queue's rules", () => checkRules(newStore, 10));

    test('a busy visit survives a lost reply to each of its writes', async () => {
      assert.ok((await atEachWrite(newStore, [{ when: 'after', fatal: false }], busyVisit)) > 10);
    });
  });
}
