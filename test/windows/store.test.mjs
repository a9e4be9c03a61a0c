import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { makePrivateFolder, replaceFile } from '../../src/store/file/folder.ts';
import { defaultStateDir } from '../../src/store/file/location.ts';
import { Presence } from '../../src/store/file/presence.ts';
import { ALL, ids, task, want } from '../../src/testing/conformance/samples.ts';
import { failure, scratchStore } from '../store/support/disk.mjs';
import { eventually, scratchSite } from '../support/site.mjs';
import { asWindows, deleteOnClose, hold } from './support.mjs';

const queued = async (connection) => ids(await connection.tasks(ALL));
const hasOnly = (store, ...names) =>
  eventually(() => String(store.files()) === String(names), `only ${names}`);

test('a process goes on when another has deleted the journal that it holds open', async (t) => {
  asWindows(t);
  const pending = deleteOnClose(t);
  const store = scratchStore(t);
  const [busy, idle] = [await store.connect(), await store.connect()];
  await busy.enqueue(task('a'));
  for (let round = 0; round < 3; round++) await store.compact(busy);
  await hasOnly(store, 'journal-1.log', 'journal-4.log');
  assert.ok(pending.has(join(store.dir, 'journal-1.log')));
  await idle.enqueue(task('b'));
  assert.deepEqual(await queued(busy), ['a', 'b']);
  await hasOnly(store, 'journal-4.log');
});

for (const method of ['openSync', 'rmSync']) {
  test(`an old journal that refuses ${method} is deleted later, and not set aside`, async (t) => {
    asWindows(t);
    const store = scratchStore(t);
    const site = await store.connect();
    const backup = hold(t, [method], /journal-1\.log$/);
    for (let round = 0; round < 2; round++) await store.compact(site);
    await site.enqueue(task('a'));
    assert.ok(backup.refusals > 0);
    backup.times = 0;
    await store.compact(site);
    await hasOnly(store, 'journal-4.log');
    assert.deepEqual(await queued(site), ['a']);
  });
}

for (const code of ['EPERM', 'EBUSY']) {
  test(`a store is made though a scanner holds each new file for a moment: ${code}`, async (t) => {
    asWindows(t);
    const store = scratchStore(t);
    const scanners = [
      hold(t, ['linkSync'], /draft-/, { code, times: 3 }),
      hold(t, ['renameSync'], /\.tmp$/, { code, times: 3 }),
      hold(t, ['openSync'], /journal-1/, { code, times: 3 }),
      hold(t, ['rmSync'], /draft-/, { code, times: 1 }),
    ];
    const site = await store.connect();
    await site.enqueue(task('a'));
    assert.deepEqual(await queued(await store.connect()), ['a']);
    assert.match(store.journal(), /journal-1\.log$/);
    assert.ok(scanners.every(({ times }) => times === 0));
  });
}

test('tasks are claimed while the lock is still being deleted', async (t) => {
  asWindows(t);
  const store = scratchStore(t);
  const site = await store.connect();
  await site.enqueue(task('a'));
  await eventually(() => !fs.existsSync(join(store.dir, 'lock')));
  const deleter = hold(t, ['mkdirSync', 'statSync'], /lock$/, { code: 'EPERM' });
  assert.deepEqual(ids((await site.handOver([], want(1))).claimed), ['a']);
  assert.ok(deleter.refusals > 0);
});

test('a member whose file is being replaced does not look dead', (t) => {
  asWindows(t);
  const { folder } = scratchSite(t);
  new Presence(folder, 'other').renew('catalog');
  hold(t, ['statSync'], /member$/, { code: 'EPERM', times: 2 });
  hold(t, ['readFileSync'], /member$/, { code: 'EPERM', times: 2 });
  assert.deepEqual(new Presence(folder, 'me').members(), [
    { id: 'other', catalog: 'catalog', expired: false },
  ]);
});

test('a file that stays held keeps its content, and the error comes soon', (t) => {
  const site = scratchSite(t);
  const path = site.write('a.json', 'old');
  const holder = hold(t, ['renameSync'], /a\.json$/, { code: 'EPERM' });
  const triesOn = (platform) => {
    if (platform === 'win32') asWindows(t);
    holder.refusals = 0;
    assert.throws(() => replaceFile(path, 'new'), { code: 'EPERM' });
    return holder.refusals;
  };
  if (process.platform !== 'win32') assert.equal(triesOn(process.platform), 1);
  assert.equal(triesOn('win32'), 8);
  assert.deepEqual([fs.readdirSync(site.root), fs.readFileSync(path, 'utf8')], [['a.json'], 'old']);
});

test('a state folder is closed to IIS', async (t) => {
  asWindows(t);
  const store = scratchStore(t);
  await store.connect();
  assert.match(fs.readFileSync(join(store.dir, 'web.config'), 'utf8'), /allowUnlisted="false"/);
});

test('a folder on a drive that is not there gives the system’s error', (t) => {
  t.mock.method(fs, 'existsSync', () => false);
  t.mock.method(fs, 'mkdirSync', () => assert.fail(failure('ENOENT')));
  assert.throws(() => makePrivateFolder('/site/state'), { code: 'ENOENT' });
  t.mock.restoreAll();
});

function withHome(t) {
  asWindows(t);
  const site = scratchSite(t);
  const home = join(site.folder, 'home');
  fs.mkdirSync(home);
  const { env } = process;
  process.env = { ...env, XDG_STATE_HOME: home };
  t.after(() => {
    process.env = env;
  });
  return { ...site, home };
}

test('a home folder that only its ACL closes is passed over', (t) => {
  const { root, home } = withHome(t);
  assert.ok(defaultStateDir(root).startsWith(home));
  assert.deepEqual(fs.readdirSync(home), []);
  hold(t, ['mkdtempSync', 'mkdirSync'], /home/, { code: 'EPERM' });
  assert.equal(defaultStateDir(root), join(root, '.visitcron'));
});

test('a site has one store, in whatever case its path is typed', (t) => {
  const { root, folder } = withHome(t);
  const { native } = fs.realpathSync;
  t.mock.method(fs.realpathSync, 'native', (path) => native(path.replace('SITE', 'site')));
  assert.equal(defaultStateDir(join(folder, 'SITE')), defaultStateDir(root));
});
