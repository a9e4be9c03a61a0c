// Going through a queue that others change meanwhile.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { frame, SEAL } from '../../src/store/file/lines.ts';
import { memoryStore } from '../../src/store/memory.ts';
import { taskPages } from '../../src/store/task-pages.ts';
import { ids, range, task } from '../../src/testing/conformance/samples.ts';
import { add, cancel, claim, complete } from '../../src/testing/conformance/scene.ts';
import { scratchStore } from './support/disk.mjs';

const tasks = range(1000).map((n) => task(`t${n}`));

/** The ids that the pages give, if `change` is called after the first. */
async function listed(store, change, query) {
  await add(store, ...tasks);
  const found = [];
  for await (const page of taskPages(store, query)) {
    if (found.length === 0) await change();
    found.push(...ids(page));
  }
  return found;
}

const inMemory = () => memoryStore().connect({ id: 'a' });

test('pages go on after workers have finished the tasks at which they stood', async () => {
  const store = await inMemory();
  const found = await listed(store, async () => complete(store, await claim(store, 500)));
  assert.deepEqual(found.slice(-500), ids(tasks.slice(500)));
});

test('pages skip nothing if a task that they have reached is added again', async () => {
  const store = await inMemory();
  const moved = ['t199', 't200', 't399'];
  const found = await listed(store, async () => {
    for (const id of moved) await cancel(store, id).then(() => add(store, task(id)));
  });
  assert.deepEqual(new Set(found), new Set(ids(tasks)));
});

test('the limit and the offset count over all pages', async () => {
  const found = await listed(await inMemory(), () => {}, { limit: 450, offset: 7 });
  assert.deepEqual(found, ids(tasks.slice(7, 457)));
});

test('pages go on in a file store that had to be read afresh', async (t) => {
  const store = scratchStore(t);
  const [site, other] = [await store.connect(), await store.connect()];
  const found = await listed(site, async () => {
    await complete(other, await claim(other, 150));
    for (const _ of range(2)) {
      fs.appendFileSync(store.journal(), frame('dead', SEAL));
      await other.poll();
    }
  });
  assert.deepEqual(found, ids(tasks));
});
