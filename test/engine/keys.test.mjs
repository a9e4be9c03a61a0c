import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { CAPACITY } from '../../src/store/ledger/capacity.ts';
import { fileStore, migrate } from '../../src/tools.ts';
import { notesOf, spawnSite } from '../support/child.mjs';
import { DAY, scratchSite } from '../support/site.mjs';

test('each key goes to one of the processes that race for it, and outlives them', async (t) => {
  const site = scratchSite(t);
  const racers = [1, 2, 3].map(() =>
    spawnSite(t, site, async ({ start, say, note, told }) => {
      const cron = start();
      await cron.ready();
      say('ready');
      await told();
      for (let n = 0; n < 30; n++) if (await cron.claimKey(`form ${n}`)) note(n);
      process.kill(process.pid, 'SIGKILL');
    }),
  );
  for (const racer of racers) await racer.said('ready');
  for (const racer of racers) racer.tell();
  for (const racer of racers) await racer.ended;
  const won = notesOf(site).map(Number);
  assert.deepEqual(
    won.sort((a, b) => a - b),
    [...Array(30).keys()],
  );
  assert.equal(await site.start().claimKey('form 29'), false);
});

test('a key is taken for a week, for keepFor, or until it is released', async (t) => {
  const site = scratchSite(t);
  const cron = site.start();
  const claims = () =>
    Promise.all([cron.claimKey('x'.repeat(5000)), cron.claimKey('brief', { keepFor: '1d' })]);
  assert.deepEqual(await claims(), [true, true]);
  site.now += DAY - 1;
  assert.deepEqual(await claims(), [false, false]);
  site.now += 6 * DAY;
  assert.deepEqual(await claims(), [false, true]);
  site.now += 1;
  await cron.releaseKey('brief');
  assert.deepEqual(await claims(), [true, true]);
});

test('a store that is full of keys refuses a new one, forgets none, and stays healthy', async (t) => {
  const site = scratchSite(t);
  const { keys } = CAPACITY;
  CAPACITY.keys = 2;
  t.after(() => Object.assign(CAPACITY, { keys }));
  const cron = site.start({ handlers: { mail() {} } });
  await cron.claimKey('first');
  await cron.claimKey('brief', { keepFor: '1d' });
  await assert.rejects(cron.claimKey('third'), { code: 'full', message: /at most 2 .*keepFor/ });
  assert.deepEqual([await cron.claimKey('first'), (await cron.health()).ok], [false, true]);
  site.now += DAY;
  assert.deepEqual([await cron.claimKey('third'), await cron.claimKey('first')], [true, false]);
});

test('a key that is no text, or an option that is wrong, is refused', async (t) => {
  const cron = scratchSite(t).start();
  for (const key of [undefined, '', 7]) {
    await assert.rejects(cron.claimKey(key), /claimKey takes a key/);
    await assert.rejects(cron.releaseKey(key), /releaseKey takes a key/);
  }
  await assert.rejects(cron.claimKey('k', { keepfor: 1 }), /no option "keepfor".*keepFor/);
  await assert.rejects(cron.claimKey('k', '1h'), /options as an object/);
  for (const keepFor of [0, -1, 'soon'])
    await assert.rejects(cron.claimKey('k', { keepFor }), /keepFor/);
  assert.equal(await cron.claimKey('k'), true);
});

test('keys move with a migration', async (t) => {
  const site = scratchSite(t);
  const cron = site.start();
  await cron.claimKey('k');
  await cron.close();
  const stateDir = join(site.folder, 'next');
  await migrate(fileStore(site.stateDir), fileStore(stateDir));
  assert.equal(await site.start({ stateDir }).claimKey('k'), false);
});
