// Tasks and saves that the file store leaves on disk, against the memory store, which holds all.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { frame, SEAL } from '../../src/store/file/lines.ts';
import { memoryStore } from '../../src/store/memory.ts';
import { ALL, end, ids, KIND, range, want } from '../../src/testing/conformance/samples.ts';
import { fillCache, scratchStore, sized } from './support/disk.mjs';
import { KINDS, operations, stateOf } from './support/operations.mjs';

test('what is on disk reads back whole, in every process and through every kind of rewrite', async (t) => {
  const store = scratchStore(t);
  const [writer, follower] = [await store.connect(), await store.connect()];
  const memory = await memoryStore().connect({ id: 'member0' });
  await Promise.all([fillCache(writer), fillCache(memory)]);
  await follower.poll();
  const rewrites = [
    () => fs.appendFileSync(store.journal(), frame('dead', SEAL)),
    () => fs.rmSync(store.dir, { recursive: true }),
    () => store.compact(follower),
  ];
  const all = operations(14, 900);
  const resumed = new Set();
  for (const round of range(9)) {
    const some = all.slice(round * 100, round * 100 + 100);
    // Not awaited, so that a compaction has operations to copy.
    const rewritten = rewrites[round % 3]();
    for (const [, , act] of some) assert.deepEqual(await act(writer), await act(memory));
    await rewritten;
    const expected = await stateOf(memory, 'ballast42');
    const fresh = await store.connect();
    for (const reader of [writer, follower, fresh])
      assert.deepEqual(await stateOf(reader, 'ballast42'), expected);
    await fresh.close();
    // It has to read the snapshot only if a compaction has followed at once, and it missed a journal.
    if (!(await follower.poll()).complete) resumed.add(round % 3);
  }
  assert.equal(resumed.size, rewrites.length);
});

test('a queue drains in order while its journal is compacted under it', async (t) => {
  const store = scratchStore(t);
  const [first, second] = [await store.connect(), await store.connect()];
  const tasks = range(12_000).map((n) => sized(`t${n}`, 1000));
  await first.enqueueAll(tasks.map((task) => ({ task })));
  const bodies = [];
  for (let claimed = [], turn = 0; turn === 0 || claimed.length > 0; turn++) {
    const ends = claimed.map((task) => end(task));
    ({ claimed } = await (turn % 2 ? first : second).handOver(ends, want(70)));
    bodies.push(...claimed.map(({ body }) => body));
    await new Promise(setImmediate);
  }
  assert.deepEqual(
    bodies,
    tasks.map(({ body }) => body),
  );
  assert.doesNotMatch(store.journal(), /journal-1\.log/);
});

test('a task that goes bad on disk is reported, and holds up no other', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  await fillCache(site);
  for (const name of ['before', 'hit', 'after']) await site.enqueue(sized(name, 500));
  const bytes = fs.readFileSync(store.journal());
  bytes[bytes.indexOf('hit é')] ^= 1;
  fs.writeFileSync(store.journal(), bytes, { flag: 'r+' });
  assert.deepEqual(ids((await site.handOver([], want(3))).claimed), ['before', 'after']);
  const { tasks, problems } = await site.inspect();
  assert.equal(tasks.running, 2);
  assert.match(problems[0].file, /damaged-1-/);
});

test('pages follow kind, group and state, and end at maxBodies', async (t) => {
  const site = await scratchStore(t).connect();
  await fillCache(site);
  const fields = (n) => ({ kind: KINDS[n % 2], group: `g${n % 3}` });
  await site.enqueueAll(range(12).map((n) => ({ task: sized(`t${n}`, 100, fields(n)) })));
  await site.handOver([], want(2));
  const found = async (query) => ids(await site.tasks({ ...ALL, ...query })).join(' ');
  assert.equal(await found({ kind: 'other', group: 'g0' }), 't3 t9');
  assert.equal(await found({ group: 'g2', state: 'waiting', after: 't5' }), 't8 t11');
  assert.equal(await found({ state: 'running', group: 'g2' }), 't2');
  assert.equal(await found({ kind: KIND, offset: 1, maxBodies: 200 }), 't2 t4');
  assert.equal(await found({ kind: KIND, maxBodies: 0 }), 't0');
  for (const none of [{ kind: 'no' }, { group: 'no' }, { id: 't1', kind: KIND }])
    assert.equal(await found(none), '');
});
