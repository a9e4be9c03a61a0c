import assert from 'node:assert/strict';
import { existsSync, mkdirSync, rmdirSync, utimesSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import lockfile from 'proper-lockfile';
import { Lock } from '../../src/store/file/lock.ts';
import { spawnSite } from '../support/child.mjs';
import { scratchSite } from '../support/site.mjs';

function scratchLock(t) {
  const { root } = scratchSite(t);
  return { lock: new Lock(root), path: join(root, 'lock') };
}

const dated = (path, fromNow) => {
  const time = new Date(Date.now() + fromNow);
  mkdirSync(path);
  utimesSync(path, time, time);
};

test("the app's own proper-lockfile still cleans up at exit", async (t) => {
  const site = scratchSite(t);
  const app = async ({ start, require, data }) => {
    await start({ handlers: { mail() {} } }).enqueue({ handler: 'mail', wait: true });
    require(data.lockfile).lockSync(data.file);
  };
  const file = site.write('data', '');
  const data = { file, lockfile: createRequire(import.meta.url).resolve('proper-lockfile') };
  assert.equal((await spawnSite(t, site, app, data).ended).code, 0);
  assert.equal(existsSync(`${file}.lock`), false);
});

test('the lock is held for one turn, and keeps out the lock of version 0.1.0', async (t) => {
  const { lock, path } = scratchLock(t);
  assert.equal(lock.take(), undefined);
  const options = { lockfilePath: path, realpath: false, stale: 2000 };
  assert.throws(() => lockfile.lockSync(path, options), { code: 'ELOCKED' });
  await setImmediate();
  assert.equal(lock.held, false);
  // The folder outlasts the turn by one more, in case that one wants it too.
  await setImmediate();
  assert.equal(existsSync(path), false);
});

test('a lock that another holds is waited for', async (t) => {
  const { lock, path } = scratchLock(t);
  mkdirSync(path);
  const taking = lock.take();
  assert.equal(lock.held, false);
  rmdirSync(path);
  await taking;
  assert.deepEqual([lock.held, existsSync(path)], [true, true]);
});

test('a lock that is not given up is passed by, and left to its holder', async (t) => {
  const { lock, path } = scratchLock(t);
  dated(path, 1000);
  await lock.take();
  assert.equal(lock.held, true);
  await setImmediate();
  assert.ok(existsSync(path));
});

for (const [when, fromNow] of Object.entries({ past: -3000, future: 3600_000 })) {
  test(`a lock dated in the ${when} is taken over at once`, async (t) => {
    const { lock, path } = scratchLock(t);
    dated(path, fromNow);
    assert.equal(lock.take(), undefined);
    await setImmediate();
    await setImmediate();
    assert.equal(existsSync(path), false);
  });
}
