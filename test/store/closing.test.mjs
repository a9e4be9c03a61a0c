// Calls that overlap each other, or the closing of their connection.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { range } from '../../src/testing/conformance/samples.ts';
import { scratchStore } from './support/disk.mjs';

test("a late write is refused, and never reaches a file that has got the journal's descriptor", async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  const other = join(store.site.folder, 'other.txt');
  const late = new Promise((resolve) => {
    const close = t.mock.method(fs, 'close', (fd, done) => {
      close.mock.restore();
      fs.closeSync(fd);
      const reused = fs.openSync(other, 'a+');
      resolve(site.configure({ seed: 'late' }, false).finally(() => fs.closeSync(reused)));
      done();
    });
  });
  await Promise.all([assert.rejects(late, /has been closed/), site.close()]);
  assert.equal(fs.readFileSync(other, 'utf8'), '');
});

test('durable writes that overlap share their syncs, and closing waits for those', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  const syncs = t.mock.method(fs, 'fdatasync');
  const claims = range(200).map((n) => site.claimKey({ id: `k${n}`, at: 1, until: 2 }));
  await site.close();
  assert.deepEqual(new Set(await Promise.all(claims)), new Set([true]));
  assert.ok([1, 2].includes(syncs.mock.callCount()), `${syncs.mock.callCount()} syncs`);
});
