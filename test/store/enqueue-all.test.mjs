import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { frame, SEAL } from '../../src/store/file/lines.ts';
import { CAPACITY } from '../../src/store/ledger/capacity.ts';
import { memoryStore } from '../../src/store/memory.ts';
import { ALL, ids, range, task } from '../../src/testing/conformance/samples.ts';
import { ENTRY, spawnSite } from '../support/child.mjs';
import { scratchSite } from '../support/site.mjs';
import { limitAppends, scratchStore, sized } from './support/disk.mjs';

const many = (count, size = 50, name = 't') =>
  range(count).map((n) => ({ task: sized(name + n, size) }));
const waiting = async (store) => (await store.inspect()).tasks.waiting;

for (const kind of ['file', 'memory']) {
  test(`on the ${kind} store, each task is answered, and keeps its place among single ones`, async (t) => {
    const site = await (kind === 'file'
      ? scratchStore(t).connect()
      : memoryStore().connect({ id: 'a' }));
    const all = [
      ...many(250),
      { task: task('t0') },
      { task: task('first') },
      { task: task('x'), terms: { limit: 9 } },
    ];
    const [, answers] = await Promise.all([
      site.enqueue(task('first')),
      site.enqueueAll(all),
      site.enqueue(task('last')),
    ]);
    assert.deepEqual(answers, [...Array(250).fill('added'), 'duplicate', 'duplicate', 'full']);
    assert.deepEqual(ids(await site.tasks(ALL)), [
      'first',
      ...range(250).map((n) => `t${n}`),
      'last',
    ]);
    assert.deepEqual(await site.enqueueAll([]), []);
  });
}

test('they take one sync, and no reader sees a part of them, even one that is writing', async (t) => {
  const store = scratchStore(t);
  const [writer, other] = [await store.connect(), await store.connect()];
  const syncs = t.mock.method(fs, 'fdatasync');
  let isDone = false;
  const added = writer.enqueueAll(many(8000)).finally(() => {
    isDone = true;
  });
  const seen = new Set();
  const watch = async (reader) => {
    for (; !isDone; await setImmediate()) {
      await reader.configure({ seed: 'busy' }, false);
      seen.add(await waiting(reader));
    }
    seen.add(await waiting(reader));
  };
  await Promise.all([added, watch(writer), watch(other)]);
  assert.deepEqual([[...seen], syncs.mock.callCount()], [[0, 8000], 1]);
});

test('a write that races a commit gets its own answer, and comes after it', async (t) => {
  const [store, elsewhere] = [scratchStore(t), scratchStore(t)];
  const [site, source] = [await store.connect(), await elsewhere.connect()];
  const start = fs.statSync(elsewhere.journal()).size;
  await source.enqueueAll(many(5000));
  const { writeSync } = fs;
  const race = t.mock.method(fs, 'writeSync', (...args) => {
    race.mock.restore();
    fs.appendFileSync(store.journal(), fs.readFileSync(elsewhere.journal()).subarray(start));
    return writeSync(...args);
  });
  const answers = await Promise.all([site.enqueue(task('t4999')), site.enqueue(task('own'))]);
  assert.deepEqual(answers, ['duplicate', 'added']);
  assert.deepEqual(ids(await site.tasks({ limit: 9, offset: 4999 })), ['t4999', 'own']);
});

test('wherever the writing stops, none is added, and later work goes on', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  const size = () => fs.statSync(store.journal()).size;
  const start = size();
  await site.enqueueAll(many(250, 50, 'a'));
  const whole = fs.readFileSync(store.journal()).indexOf(' 3\n') + 3 - start;
  const disk = limitAppends(t, 0);
  // With only the last line feed missing, the next write completes it, and all are added.
  for (const room of [0, 5, whole >> 2, whole >> 1, whole - 30, whole - 5, whole - 2]) {
    disk.room = room;
    await assert.rejects(site.enqueueAll(many(250)), /ENOSPC/);
    disk.room = Infinity;
    await site.configure({}, false);
    assert.deepEqual([await waiting(site), await waiting(await store.connect())], [250, 250]);
  }
  await site.enqueueAll(many(250));
  assert.deepEqual([await waiting(await store.connect()), store.files()], [500, ['journal-1.log']]);
});

for (const [lines, expected] of [
  [3, 0],
  [5, 0],
  [6, 500],
]) {
  test(`a writer that is killed after ${lines} of its 6 lines has added ${expected}`, async (t) => {
    const store = scratchStore(t);
    const follower = await store.connect();
    const write = async ({ fs, require, data }) => {
      const site = await require(data.tools).fileStore(data.dir).connect({ id: 'killed' });
      const { writeSync } = fs;
      fs.writeSync = (...args) => {
        const bytes = writeSync(...args);
        if (--data.lines === 0) process.kill(process.pid, 'SIGKILL');
        return bytes;
      };
      const tasks = Array.from({ length: 500 }, (_, n) => ({ ...data.task, id: `t${n}` }));
      await site.enqueueAll(tasks.map((task) => ({ task })));
    };
    const data = {
      tools: ENTRY.replace('index.js', 'tools.js'),
      dir: store.dir,
      task: task(''),
      lines,
    };
    assert.equal((await spawnSite(t, store.site, write, data).ended).signal, 'SIGKILL');
    assert.deepEqual(
      [await waiting(follower), await waiting(await store.connect())],
      [expected, expected],
    );
  });
}

for (const [line, text, lost] of [
  ['one of their lines', '"t250"', 100],
  ['their first line', '"t0"', 100],
  ['their commit', ' 5\n', 0],
]) {
  test(`damage to ${line} loses ${lost} of them, and is reported`, async (t) => {
    const store = scratchStore(t);
    await (await store.connect()).enqueueAll(many(500));
    await store.closeAll();
    const bytes = fs.readFileSync(store.journal());
    bytes[bytes.indexOf(text) + 1] ^= 1;
    fs.writeFileSync(store.journal(), bytes);
    const site = await store.connect();
    assert.equal((await site.tasks(ALL)).length, 500 - lost);
    assert.match((await site.inspect()).problems[0].file, /damaged-1-/);
  });
}

test('a power cut before their sync that keeps only some of their lines adds none', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  let bytes;
  const sync = t.mock.method(fs, 'fdatasync', (_, done) => {
    bytes = fs.readFileSync(store.journal());
    done();
  });
  await site.enqueueAll(many(500));
  sync.mock.restore();
  await store.closeAll();
  const hole = bytes.indexOf('"t250"');
  fs.writeFileSync(store.journal(), bytes.fill(0, hole, hole + 4096));
  assert.equal(await waiting(await store.connect()), 0);
});

test('they are not begun on a disk that is known to be too small', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  const before = fs.readFileSync(store.journal());
  t.mock.method(fs, 'statfsSync', () => ({ blocks: 99, bavail: 1, bfree: 1, bsize: 4096 }));
  await assert.rejects(site.enqueueAll(many(250)), /ENOSPC/);
  assert.deepEqual(fs.readFileSync(store.journal()), before);
});

test('a seal in their midst has them written again, once', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  const added = site.enqueueAll(many(5000));
  while (fs.statSync(store.journal()).size < 100_000) await setImmediate();
  fs.appendFileSync(store.journal(), frame('dead', SEAL));
  assert.deepEqual(new Set(await added), new Set(['added']));
  assert.equal(await waiting(await store.connect()), 5000);
});

test('a compaction that began in their midst does not lose them', async (t) => {
  const store = scratchStore(t);
  const [writer, other] = [await store.connect(), await store.connect()];
  await writer.enqueueAll(many(3000, 1000, 'a'));
  const start = fs.statSync(store.journal()).size;
  const added = writer.enqueueAll(many(2500));
  while (fs.statSync(store.journal()).size === start) await setImmediate();
  await other.forgetReceipts(['x'.repeat(9_000_000)]);
  await added;
  await store.compact(other);
  assert.equal(await waiting(await store.connect()), 5500);
});

function withCapacity(t, limits) {
  const real = { ...CAPACITY };
  Object.assign(CAPACITY, limits);
  t.after(() => Object.assign(CAPACITY, real));
}

test('past its capacity a store refuses new tasks, and still opens with more', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  withCapacity(t, { tasks: 3 });
  await assert.rejects(site.enqueueAll(many(4)), { code: 'full' });
  const answers = await Promise.allSettled(many(4).map(({ task }) => site.enqueue(task)));
  assert.deepEqual(
    answers.map(({ value, reason }) => value ?? reason.code),
    ['added', 'added', 'added', 'full'],
  );
  assert.equal(await site.enqueue(task('t0')), 'duplicate');
  CAPACITY.tasks = 1;
  assert.equal(await waiting(await store.connect()), 3);
});

test('the names of tasks and the number of their kinds are bounded too', async (t) => {
  const site = await scratchStore(t).connect();
  withCapacity(t, { kinds: 1, nameBytes: 100 });
  await site.enqueue(task('a'));
  await assert.rejects(site.enqueue(task('b', { kind: 'other' })), /different handlers/);
  await site.enqueue(task('b', { group: 'g'.repeat(100) }));
  await assert.rejects(site.enqueue(task('c')), /ids and groups/);
});

test('a refusal is no outage: the queue drains, and then takes tasks again', async (t) => {
  const site = scratchSite(t);
  withCapacity(t, { tasks: 1 });
  const cron = site.start({ handlers: { mail() {} } });
  await cron.enqueue({ handler: 'mail', runAt: new Date(site.now + 1000) });
  await assert.rejects(cron.enqueue({ handler: 'mail' }), /queue is full.*at most 1 tasks/);
  assert.deepEqual([(await cron.health()).ok, site.logged], [true, []]);
  await site.runAt(site.now + 1000, cron);
  assert.equal((await cron.enqueue({ handler: 'mail', wait: true })).status, 'succeeded');
});
