// Real file systems and real users, so these need root.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { notesOf, spawnSite } from '../support/child.mjs';
import { latch, MINUTE, notingJob, scratchSite, statuses } from '../support/site.mjs';

const NOBODY = 65534;
const run = (...command) => execFileSync(command[0], command.slice(1));

/** A site whose state is on a small disk of its own. */
function siteOnDisk(t) {
  const site = scratchSite(t);
  const disk = join(site.folder, 'disk');
  fs.mkdirSync(disk);
  run('mount', '-t', 'tmpfs', '-o', 'size=1m', 'tmpfs', disk);
  site.cleanups.push(() => run('umount', '--lazy', disk));
  site.stateDir = join(disk, 'state');
  const filler = join(disk, 'filler');
  const fill = () => assert.throws(() => fs.writeFileSync(filler, Buffer.alloc(2e6)), /ENOSPC/);
  return { site, disk, fill, free: () => fs.rmSync(filler) };
}

test('on a full disk nothing runs unclaimed, one message says why, and work resumes', async (t) => {
  const { site, fill, free } = siteOnDisk(t);
  const slots = [];
  const note = ({ scheduledAt }) => void slots.push(+scheduledAt);
  const cron = site.start({
    jobs: [{ id: 'a', schedule: '* * * * *', catchUp: 'all', run: note }],
  });
  await cron.ready();
  const expected = Array.from({ length: 100 }, (_, n) => site.now + (n + 1) * MINUTE);
  fill();
  for (let visit = 0; visit < 5; visit++) await site.runAt(expected.at(-1), cron);
  assert.ok(slots.length < 20, 'only what fits in the last block may run');
  const { ok, problems } = await cron.health();
  assert.deepEqual([ok, problems[0].file], [false, site.stateDir]);
  assert.match(problems[0].message, /ENOSPC/);
  assert.equal((await cron.jobs()).length, 1);
  await assert.rejects(cron.enqueue({ handler: 'mail' }), /ENOSPC/);
  assert.deepEqual(
    site.logged.map((line) => line.includes(site.stateDir)),
    [true],
  );
  free();
  await cron.runDue();
  assert.deepEqual(slots, expected);
  assert.equal((await cron.health()).ok, true);
});

test('a result that did not fit on the disk is recorded later, and its run not repeated', async (t) => {
  const { site, fill, free } = siteOnDisk(t);
  const full = latch();
  let runs = 0;
  const wordy = async ({ log }) => {
    if (++runs === 2) full.resolve(fill());
    await full;
    log('x'.repeat(10_000));
  };
  const jobs = [{ id: 'a', schedule: '@daily', runOnInstall: true, run: wordy }];
  const cron = site.start({ jobs, handlers: { wordy } });
  await cron.enqueue({ handler: 'wordy' });
  await cron.runDue();
  assert.equal((await cron.health()).ok, false);
  free();
  await cron.runDue();
  assert.deepEqual([runs, await statuses(cron)], [2, ['succeeded', 'succeeded']]);
});

test('a new process on a read-only disk runs nothing, and resumes when it can write', async (t) => {
  const { site, disk } = siteOnDisk(t);
  const job = notingJob('a', '@hourly');
  const first = site.start({ jobs: [job] });
  await first.runDue();
  await first.close();
  run('mount', '-o', 'remount,ro', disk);
  const cron = site.start({ jobs: [job] });
  await site.runAt('13:00', cron);
  assert.match((await cron.health()).problems[0].message, /EROFS/);
  assert.deepEqual(job.run.slots, []);
  run('mount', '-o', 'remount,rw', disk);
  await cron.runDue();
  assert.deepEqual([job.run.slots, (await cron.health()).ok], [['13:00'], true]);
});

/** Loads the package as root, since the checkout may be private, and then becomes the site's user. */
async function asUser({ start, say, note, told, data }) {
  const jobs = [{ id: 'a', schedule: '@hourly', run: () => note('ran') }];
  const rehearsal = start({
    stateDir: data.rehearsal,
    jobs: [{ ...jobs[0], runOnInstall: true, run() {} }],
  });
  await rehearsal.runDue();
  await rehearsal.health();
  await rehearsal.close();
  process.setgid(data.uid);
  process.setuid(data.uid);
  const cron = start({ jobs });
  await cron.runDue();
  const { problems } = await cron.health();
  say(problems.map(({ message }) => message).join() || 'ok');
  if (problems.length === 0) return;
  await told();
  await cron.runDue();
}

async function usersSite(t) {
  const site = scratchSite(t);
  fs.chownSync(site.folder, NOBODY, NOBODY);
  const cron = site.start({ jobs: [notingJob('a', '@hourly')] });
  await cron.ready();
  site.now += 60 * MINUTE;
  return { site, data: { uid: NOBODY, rehearsal: join(site.folder, 'rehearsal') } };
}

test("what root writes in a user's folder belongs to that user", async (t) => {
  const { site, data } = await usersSite(t);
  const child = spawnSite(t, site, asUser, data);
  await child.ended;
  assert.deepEqual([child.lines, notesOf(site)], [['ok'], ['ran']]);
});

test('files that root has kept are reported with the remedy, and work resumes after it', async (t) => {
  const { site, data } = await usersSite(t);
  run('chown', '-R', '0', join(site.stateDir, 'journal-1.log'));
  const child = spawnSite(t, site, asUser, data);
  await child.said(/EACCES.*journal-1\.log.*chown -R/);
  assert.deepEqual(notesOf(site), []);
  run('chown', '-R', String(NOBODY), site.stateDir);
  child.tell();
  const { errors } = await child.ended;
  assert.deepEqual([notesOf(site), errors.trimEnd().split('\n').length], [['ran'], 1]);
});

test('work resumes on a disk with no room for a second journal, time after time', async (t) => {
  const { site, disk, fill } = siteOnDisk(t);
  const cron = site.start({ execute: false });
  const enqueue = (size) => cron.enqueue({ handler: 'mail', args: 'x'.repeat(size) });
  await enqueue(600_000);
  const filler = join(disk, 'filler');
  for (let incident = 0; incident < 3; incident++) {
    fill();
    await assert.rejects(enqueue(10_000), /ENOSPC/);
    fs.truncateSync(filler, fs.statSync(filler).size - 32 * 1024);
    await enqueue(10_000);
  }
  assert.equal((await site.start({ execute: false }).status()).tasks.waiting, 4);
  assert.deepEqual(
    fs.readdirSync(site.stateDir).filter((name) => /\.(log|tmp)$/.test(name)),
    ['journal-1.log'],
  );
});
