// A state folder that also holds files of the site's own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { scratchStore } from './support/disk.mjs';

function writeOld(dir, names) {
  for (const name of names) {
    fs.mkdirSync(dirname(join(dir, name)), { recursive: true });
    fs.writeFileSync(join(dir, name), name);
    fs.utimesSync(join(dir, name), 1, 1);
  }
}

test("the site's files are not deleted, or taken for members", async (t) => {
  const store = scratchStore(t);
  const names = [
    'upload.tmp',
    'data.json.a1b2.tmp',
    'work.tmp/a',
    'members/list.csv',
    'members/7/a',
  ];
  writeOld(store.dir, names);
  const site = await store.connect();
  await store.compact(site);
  assert.equal((await site.members()).length, 1);
  await store.closeAll();
  for (const name of names) assert.equal(fs.readFileSync(join(store.dir, name), 'utf8'), name);
});

test('what a dead process of the store has left half written is deleted', async (t) => {
  const store = scratchStore(t);
  const names = ['draft-0a1b.tmp', 'idle.json.a1b2.tmp', 'members/gone.member.a1b2.tmp'];
  writeOld(store.dir, names);
  await store.connect();
  await store.closeAll();
  assert.deepEqual(
    names.filter((name) => fs.existsSync(join(store.dir, name))),
    [],
  );
});
