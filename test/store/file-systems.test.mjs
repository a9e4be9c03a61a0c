// Disks that fill up, and file systems that lack a feature.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { frame, SEAL } from '../../src/store/file/lines.ts';
import { publishDraft } from '../../src/store/file/publish.ts';
import { fileStore } from '../../src/store/file/store.ts';
import { ALL, ids, range, task, want } from '../../src/testing/conformance/samples.ts';
import { spawnSite } from '../support/child.mjs';
import { failure, fillCache, limitAppends, scratchStore, sized } from './support/disk.mjs';
import { using } from './support/filled-store.mjs';

const queued = async (store, query) => ids(await store.tasks({ ...ALL, ...query }));

test('after each torn write, room for one line is enough, and no copy is left', async (t) => {
  const store = scratchStore(t);
  const [site, other] = [await store.connect(), await store.connect()];
  const disk = limitAppends(t, 0);
  const rooms = [0, 1, 4, 9, 10, 30, 90];
  for (const room of rooms) {
    disk.room = room;
    await assert.rejects(site.enqueue(task('torn')), /ENOSPC/);
    await other.poll();
    disk.room = 200;
    await site.enqueue(task(`t${room}`));
  }
  disk.room = Infinity;
  for (const reader of [site, other, await store.connect()]) {
    assert.deepEqual(
      await queued(reader),
      rooms.map((room) => `t${room}`),
    );
    assert.deepEqual((await reader.inspect()).problems, []);
  }
  assert.deepEqual(store.files(), ['journal-1.log']);
});

test('a line that is torn just before a seal is no damage in the next journal', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  const { writeSync } = fs;
  t.mock.method(fs, 'writeSync', (fd, data, ...rest) => {
    if (String(data).includes(SEAL)) writeSync(fd, '\n0badf00d tag ["tasks",1,[["torn"');
    return writeSync(fd, data, ...rest);
  });
  await store.compact(site);
  await site.enqueue(task('after'));
  assert.deepEqual((await (await store.connect()).inspect()).problems, []);
});

test('a compaction with no room leaves the journal in use, and is tried ever more seldom', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  await site.enqueue(sized('large', 4_000_000));
  const { writeFileSync } = fs;
  const drafts = t.mock.method(fs, 'writeFileSync', (file, ...rest) => {
    if (typeof file === 'number') throw failure('EDQUOT');
    return writeFileSync(file, ...rest);
  });
  for (const n of range(60)) {
    await site.forgetReceipts(['x'.repeat(300_000)]);
    await site.enqueue(task(`t${n}`));
  }
  await store.closeAll();
  assert.ok(drafts.mock.callCount() > 0 && drafts.mock.callCount() < 10);
  assert.deepEqual(store.files(), ['journal-1.log']);
});

test('tasks are claimed on a disk with no room for the lock', async (t) => {
  const site = await scratchStore(t).connect();
  await site.enqueue(task('a'));
  t.mock.method(fs, 'mkdirSync', () => assert.fail(failure('ENOSPC')));
  assert.deepEqual(ids((await site.handOver([], want(1))).claimed), ['a']);
});

test('the folders above a new store are synced before it takes a task', async (t) => {
  const { dir } = scratchStore(t);
  const deep = join(dir, 'a', 'b');
  const { fsync } = fs;
  const synced = [];
  t.mock.method(fs, 'fsync', (fd, done) =>
    fsync(fd, (error) => {
      synced.push(fs.fstatSync(fd).ino);
      done(error);
    }),
  );
  await using(fileStore(deep), async (site) => {
    await site.enqueue(task('a'));
    for (const path of [deep, dirname(deep), dir, dirname(dir)])
      assert.ok(synced.includes(fs.statSync(path).ino), path);
  });
});

const withoutLinks = (t, code = 'EPERM') =>
  t.mock.method(fs, 'linkSync', () => assert.fail(failure(code)));

for (const code of ['EPERM', 'ENOTSUP', 'ENOSYS']) {
  test(`where links fail with ${code}, a store is made, compacted and repaired`, async (t) => {
    withoutLinks(t, code);
    const store = scratchStore(t);
    const [site, other] = await Promise.all([store.connect(), store.connect()]);
    await fillCache(site);
    await other.enqueue(sized('a', 900));
    await store.compact(site);
    fs.appendFileSync(store.journal(), '\njunk\n');
    await Promise.all([site.enqueue(task('b')), other.poll()]);
    assert.deepEqual(await queued(await store.connect(), { after: 'ballast42' }), ['a', 'b']);
    await store.closeAll();
    assert.match(store.files().join(), /^damaged-2-\w+\.log,journal-3\.log$/);
  });
}

test('without links, the first draft on the ballot wins, even if its writer has died', (t) => {
  withoutLinks(t);
  const { dir, journal } = scratchStore(t);
  fs.mkdirSync(dir);
  for (const id of ['dead', 'mine', 'late']) fs.writeFileSync(join(dir, `draft-${id}.tmp`), id);
  fs.writeFileSync(join(dir, 'ballot-1'), '\nwithdrawn\n\ndead\n');
  publishDraft(dir, 'mine', 1);
  fs.rmSync(join(dir, 'ballot-1'));
  assert.equal(publishDraft(dir, 'late', 1), false);
  assert.equal(fs.readFileSync(journal(), 'utf8'), 'dead');
});

test('without links, processes that race to write each next journal lose no task', async (t) => {
  const store = scratchStore(t);
  const write = async ({ start, fs, data }) => {
    fs.linkSync = () => {
      throw Object.assign(new Error('EPERM'), { code: 'EPERM' });
    };
    const cron = start({ execute: false });
    for (let n = 0; n < 40; n++) {
      await cron.enqueue({ handler: 'mail' });
      if (n % 8 !== 0) continue;
      const numbers = fs.readdirSync(data.dir).map((name) => /^journal-(\d+)/.exec(name)?.[1] ?? 0);
      const flag = fs.constants.O_WRONLY | fs.constants.O_APPEND;
      try {
        fs.appendFileSync(`${data.dir}/journal-${Math.max(...numbers)}.log`, data.seal, { flag });
      } catch {
        // Another process has replaced it already.
      }
    }
    await cron.close();
  };
  const data = { dir: store.dir, seal: frame('dead', SEAL) };
  const writers = range(3).map(() => spawnSite(t, store.site, write, data));
  for (const { ended } of writers) assert.equal((await ended).errors, '');
  assert.equal((await queued(await store.connect())).length, 120);
});

test('a lease is renewed even if there is no room for a file with its new activity', async (t) => {
  const store = scratchStore(t);
  const site = await store.connect();
  fs.utimesSync(join(store.dir, 'members', 'member0.member'), 1, Date.now() / 1000 - 60);
  const { openSync } = fs;
  t.mock.method(fs, 'openSync', (path, flags, ...rest) => {
    if (flags === 'wx') throw failure('EDQUOT');
    return openSync(path, flags, ...rest);
  });
  await assert.rejects(site.renew('', 'half done'), /EDQUOT/);
  assert.deepEqual(await site.members(), [{ id: 'member0', catalog: '', expired: false }]);
});
