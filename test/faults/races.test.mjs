import assert from 'node:assert/strict';
import { existsSync, mkdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { notesOf, spawnSite } from '../support/child.mjs';
import { at, DAY, eventually, MINUTE, notingJob, scratchSite } from '../support/site.mjs';

const MINUTELY = { id: 'a', schedule: '* * * * *', catchUp: 'all' };

/** Registers the job, and lets this many slots come due. */
async function owing(site, count) {
  const cron = site.start({ jobs: [{ ...MINUTELY, run() {} }] });
  await cron.ready();
  await cron.close();
  const slots = Array.from({ length: count }, (_, n) => String(site.now + (n + 1) * MINUTE));
  site.now += count * MINUTE;
  return slots;
}

test('B reads the state, A runs the slot, and then B gets the lock', async (t) => {
  const site = scratchSite(t);
  const slots = await owing(site, 1);
  const b = spawnSite(
    t,
    site,
    async ({ start, say, note, data, fs }) => {
      const cron = start({ jobs: [{ ...data, run: (run) => note(+run.scheduledAt) }] });
      const { mkdirSync } = fs;
      let waited = false;
      fs.mkdirSync = (path, ...rest) => {
        if (path.endsWith('lock') && !waited) {
          waited = true;
          say('at the lock');
          fs.readSync(0, Buffer.alloc(1));
        }
        return mkdirSync(path, ...rest);
      };
      await cron.runDue();
    },
    MINUTELY,
  );
  await b.said('at the lock');
  const a = spawnSite(
    t,
    site,
    ({ start, note, data }) =>
      start({ jobs: [{ ...data, run: (run) => note(+run.scheduledAt) }] }).runDue(),
    MINUTELY,
  );
  await a.ended;
  b.tell();
  assert.deepEqual(await b.ended, { code: 0, signal: null, errors: '' });
  assert.deepEqual(notesOf(site), slots);
});

/** Keeps triggering until the backlog is gone, yielding in each run so that others get turns. */
async function drain({ start, say, note, data, now }) {
  const run = async ({ scheduledAt }) => {
    note(+scheduledAt);
    await new Promise(setImmediate);
  };
  const cron = start({ jobs: [{ ...data, run }] });
  say('started');
  while ((await cron.job('a')).nextRunAt <= now) {
    await cron.runDue();
    await new Promise(setImmediate);
  }
}

test('the lock folder is removed again and again while four processes race', async (t) => {
  const site = scratchSite(t);
  const slots = await owing(site, 1500);
  const children = [1, 2, 3, 4].map(() => spawnSite(t, site, drain, MINUTELY));
  const remover = setInterval(
    () => rmSync(join(site.stateDir, 'lock'), { recursive: true, force: true }),
    1,
  );
  const ends = await Promise.all(children.map(({ ended }) => ended));
  clearInterval(remover);
  for (const end of ends) assert.deepEqual(end, { code: 0, signal: null, errors: '' });
  assert.deepEqual(notesOf(site), slots);
});

test('a holder is stopped past the stale limit, and then continued', {
  skip: process.platform === 'win32',
}, async (t) => {
  const site = scratchSite(t);
  const slots = await owing(site, 5);
  const holder = spawnSite(
    t,
    site,
    ({ start, say, note, data }) => {
      let runs = 0;
      const run = ({ scheduledAt }) => {
        note(+scheduledAt);
        if (++runs !== 2) return;
        say('holding');
        process.kill(process.pid, 'SIGSTOP');
      };
      return start({ jobs: [{ ...data, run }] }).runDue();
    },
    MINUTELY,
  );
  await holder.said('holding');
  const lock = join(site.stateDir, 'lock');
  assert.ok(existsSync(lock));
  const neighbour = notingJob('b', '@daily', { runOnInstall: true });
  const stolen = notingJob('a', MINUTELY.schedule, MINUTELY);
  const cron = site.start({ jobs: [stolen, neighbour] });
  await cron.runDue();
  assert.equal(neighbour.run.slots.length, 1);
  await eventually(() =>
    cron
      .runNow('b')
      .then(() => setTimeout(100))
      .then(() => !existsSync(lock)),
  );
  await cron.runDue();
  holder.signal('SIGCONT');
  assert.deepEqual(await holder.ended, { code: 0, signal: null, errors: '' });
  assert.deepEqual([notesOf(site), stolen.run.slots], [slots, []]);
});

test('a lock dated in the future holds nothing up', async (t) => {
  const site = scratchSite(t);
  const job = notingJob('a', '@hourly');
  const cron = site.start({ jobs: [job] });
  await cron.ready();
  await setTimeout(5);
  const lock = join(site.stateDir, 'lock');
  const nextYear = new Date(Date.now() + 365 * DAY);
  mkdirSync(lock);
  utimesSync(lock, nextYear, nextYear);
  await site.runAt('13:00', cron);
  await cron.close();
  assert.deepEqual([job.run.slots, existsSync(lock)], [['13:00'], false]);
});

test('two crons on one folder in one process, as after a hot reload, share the slots', async (t) => {
  const site = scratchSite(t);
  const slots = await owing(site, 200);
  const seen = [];
  let running = 0;
  const run = async ({ scheduledAt }) => {
    seen.push(running++ === 0 ? String(+scheduledAt) : 'overlap');
    await new Promise(setImmediate);
    running--;
  };
  const crons = [1, 2].map(() => site.start({ jobs: [{ ...MINUTELY, run }] }));
  await Promise.all(crons.map((cron) => cron.runDue()));
  assert.deepEqual(seen, slots);
  assert.equal(site.now, at('15:50'));
});
