import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { frameHeader } from '../../src/store/file/lines.ts';
import { DAY, latch, notingJob, scratchSite, statuses } from '../support/site.mjs';

const named = (site, pattern) => fs.readdirSync(site.stateDir).filter((name) => pattern.test(name));
const journalOf = (site) =>
  join(
    site.stateDir,
    named(site, /^journal-/)
      .sort()
      .at(-1),
  );

/** A site whose job has run at 13:00, 14:00 and 15:00. */
async function worked(t) {
  const site = scratchSite(t);
  const job = notingJob('a', '@hourly', { catchUp: 'all' });
  const options = { jobs: [job, notingJob('off', '@hourly')] };
  const cron = site.start(options);
  await cron.disable('off');
  for (const time of ['13:00', '14:00', '15:00']) await site.runAt(time, cron);
  job.run.slots.length = 0;
  return { site, cron, options, slots: job.run.slots };
}

const flip = (path, text) => {
  const bytes = fs.readFileSync(path);
  bytes[bytes.indexOf(text) + 1] ^= 1;
  fs.writeFileSync(path, bytes);
};

const DAMAGE = {
  'a garbled tail': (path) => fs.appendFileSync(path, Buffer.from([0xff, 0, 10, 0xc3, 7, 0, 0])),
  'a bad byte in the middle': (path) => flip(path, 'succeeded'),
  'a bad line feed': (path) => {
    const bytes = fs.readFileSync(path);
    bytes[bytes.indexOf('\n', bytes.indexOf('succeeded'))] = 32;
    fs.writeFileSync(path, bytes);
  },
  'a bad byte in the header': (path) => flip(path, 'snapshotEnd'),
};

for (const [name, damage] of Object.entries(DAMAGE)) {
  test(`${name} is set aside and reported, and nothing repeats`, async (t) => {
    const { site, cron, options, slots } = await worked(t);
    await cron.close();
    damage(journalOf(site));
    const damaged = fs.readFileSync(journalOf(site));
    const next = site.start(options);
    await site.runAt('16:00', next);
    assert.deepEqual([slots, (await next.job('off')).enabled], [['16:00'], false]);
    const [aside] = named(site, /^(torn|damaged)-/).map((name) => join(site.stateDir, name));
    assert.deepEqual(fs.readFileSync(aside).subarray(0, damaged.length), damaged);
    assert.deepEqual(
      (await next.health()).problems.map(({ file }) => file),
      [aside],
    );
    assert.deepEqual(
      site.logged.map((line) => line.includes(aside)),
      [true],
    );
  });
}

test('a torn tail leaves no copy and no report, and nothing repeats', async (t) => {
  const { site, cron, options, slots } = await worked(t);
  await cron.close();
  fs.appendFileSync(journalOf(site), '\n0badf00d tag ["jobs",[["a",9');
  const next = site.start(options);
  await site.runAt('16:00', next);
  assert.deepEqual([slots, (await next.job('off')).enabled], [['16:00'], false]);
  assert.deepEqual(named(site, /\.(log|tmp)$/), ['journal-1.log']);
  assert.deepEqual([(await next.health()).problems, site.logged], [[], []]);
});

for (const content of ['', 'not a journal']) {
  test(`a journal overwritten with "${content}" is set aside, and jobs start afresh`, async (t) => {
    const { site, cron, options, slots } = await worked(t);
    await cron.close();
    fs.writeFileSync(journalOf(site), content);
    const next = site.start(options);
    await site.runAt('15:10', next);
    await site.runAt('16:00', next);
    assert.deepEqual([slots, (await next.health()).ok], [['16:00'], false]);
  });
}

const LOSSES = {
  'the folder is deleted': (site) => fs.rmSync(site.stateDir, { recursive: true }),
  'the journal is emptied': (site) => fs.truncateSync(journalOf(site)),
  'every file is overwritten': (site) => {
    for (const entry of fs.readdirSync(site.stateDir, { recursive: true, withFileTypes: true })) {
      if (entry.isFile()) fs.writeFileSync(join(entry.parentPath, entry.name), 'junk');
    }
  },
};

for (const [name, lose] of Object.entries(LOSSES)) {
  test(`${name} under two running crons, which write the state back`, async (t) => {
    const { site, cron, options, slots } = await worked(t);
    const other = site.start(options);
    await other.ready();
    await setImmediate();
    lose(site);
    await Promise.all([site.runAt('17:00', cron), other.runDue()]);
    assert.deepEqual(slots, ['16:00', '17:00']);
    const next = site.start(options);
    assert.deepEqual([(await next.runs()).length, (await next.job('off')).enabled], [5, false]);
    assert.ok(site.logged.some((line) => line.includes(site.stateDir)));
    assert.equal((await cron.health()).problems[0].kind, 'store');
  });
}

test('the folder is deleted in the middle of a run, which is still recorded once', async (t) => {
  const site = scratchSite(t);
  const run = async () => {
    await setImmediate();
    fs.rmSync(site.stateDir, { recursive: true });
  };
  const jobs = [{ id: 'a', schedule: '@hourly', catchUp: 'all', run }];
  const cron = site.start({ jobs });
  await cron.ready();
  await site.runAt('14:00', cron);
  assert.deepEqual(await statuses(site.start({ jobs })), ['succeeded', 'succeeded']);
  assert.ok(fs.existsSync(join(site.stateDir, '.htaccess')));
});

test('a journal of a later format is refused and left as it is', async (t) => {
  const { site, cron, options, slots } = await worked(t);
  await cron.close();
  const later = `${frameHeader({ visitcron: 3 })}what a later version writes`;
  fs.writeFileSync(journalOf(site), later);
  const next = site.start(options);
  await site.runAt('16:00', next);
  assert.match((await next.health()).problems[0].message, /format version 3.*Upgrade/);
  assert.deepEqual([slots, fs.readFileSync(journalOf(site), 'utf8')], [[], later]);
});

test('enqueue, schedule and control methods resolve only after the sync', async (t) => {
  const { cron } = await worked(t);
  const { fdatasync } = fs;
  const calls = [
    () => cron.enqueue({ handler: 'mail', id: 'm' }),
    () => cron.schedule({ id: 'e', handler: 'mail', schedule: '@daily' }),
    () => cron.edit('a', { retries: 1 }),
    () => cron.enable('off'),
    () => cron.cancelTask('m'),
    () => cron.remove('e'),
    () => cron.pause(),
  ];
  for (const call of calls) {
    const [asked, synced] = [latch(), latch()];
    const mock = t.mock.method(
      fs,
      'fdatasync',
      (fd, done) => asked.resolve() ?? synced.then(() => fdatasync(fd, done)),
    );
    let acknowledged = false;
    const result = call().then(() => {
      acknowledged = true;
    });
    await Promise.race([asked, result]);
    for (let turn = 0; turn < 10; turn++) await setImmediate();
    assert.equal(acknowledged, false, String(call));
    synced.resolve();
    await result;
    mock.mock.restore();
  }
});

test('an enqueue whose sync fails is not acknowledged', async (t) => {
  const { cron } = await worked(t);
  t.mock.method(fs, 'fdatasync', (_, done) => process.nextTick(done, new Error('EIO: i/o error')));
  await assert.rejects(cron.enqueue({ handler: 'mail' }), /EIO/);
});

test('bytes and files stay flat over many runs, while a second cron follows along', async (t) => {
  const site = scratchSite(t);
  const jobs = [{ id: 'a', schedule: '* * * * *', catchUp: 'all', run() {} }];
  const [cron, follower] = [site.start({ jobs }), site.start({ jobs })];
  await follower.ready();
  for (let round = 0; round < 12; round++) {
    await site.runAt(site.now + 3 * DAY, cron);
    assert.equal(+(await follower.job('a')).lastRun.scheduledAt, site.now);
  }
  await Promise.all([cron.close(), follower.close()]);
  assert.deepEqual(named(site, /^(journal|draft)/).length, 1);
  assert.ok(!journalOf(site).endsWith('journal-1.log') && fs.statSync(journalOf(site)).size < 4e6);
});
