import assert from 'node:assert/strict';
import { test } from 'node:test';
import { at, DAY, hhmm, MINUTE, notingJob, scratchSite, statuses } from '../support/site.mjs';

/** Runs an hourly job at 13:00, then has a new process look at the given time. */
async function wakeAt(t, time, policy) {
  const site = scratchSite(t);
  const job = notingJob('hourly', '0 * * * *', policy);
  const first = site.start({ jobs: [job] });
  await first.runDue();
  await site.runAt('13:00', first);
  await first.close();
  assert.deepEqual(job.run.slots.splice(0), ['13:00']);
  const cron = site.start({ jobs: [job] });
  await site.runAt(time, cron);
  return { site, cron, slots: job.run.slots };
}

test('once runs only the latest missed slot', async (t) => {
  const { cron, slots } = await wakeAt(t, '17:01');
  assert.deepEqual(slots, ['17:00']);
  const [run] = await cron.runs();
  assert.equal(run.lateness, 181 * MINUTE);
  assert.equal(run.caughtUp, true);
  assert.equal(hhmm((await cron.job('hourly')).nextRunAt), '18:00');
});

test('all runs every missed slot in order', async (t) => {
  const { slots } = await wakeAt(t, '17:01', { catchUp: 'all' });
  assert.deepEqual(slots, ['14:00', '15:00', '16:00', '17:00']);
});

test('maxCatchUp keeps the newest slots, and records that others were dropped', async (t) => {
  const { cron, slots } = await wakeAt(t, '17:01', { catchUp: 'all', maxCatchUp: 2 });
  assert.deepEqual(slots, ['16:00', '17:00']);
  const [skipped] = await cron.runs({ status: 'skipped' });
  assert.equal(hhmm(skipped.scheduledAt), '15:00');
});

test('skip runs a slot that is five minutes late, and none that is later', async (t) => {
  assert.deepEqual((await wakeAt(t, '17:05:00', { catchUp: 'skip' })).slots, ['17:00']);
  const { cron, slots } = await wakeAt(t, '17:05:01', { catchUp: 'skip' });
  assert.deepEqual(slots, []);
  assert.deepEqual(await statuses(cron), ['succeeded', 'skipped']);
});

test('a new job has no backlog, unless it runs on install or is a bare interval', async (t) => {
  const site = scratchSite(t);
  const jobs = [
    notingJob('plain', '* * * * *', { catchUp: 'all' }),
    notingJob('install', '0 0 * * *', { runOnInstall: true }),
    notingJob('interval', { every: '25m' }),
    notingJob('both', { every: '25m' }, { runOnInstall: true }),
    notingJob('past', { at: '2026-01-05T09:00' }),
  ];
  await site.start({ jobs }).runDue();
  await site.start({ jobs }).runDue();
  assert.deepEqual(
    jobs.map(({ run }) => run.slots),
    [[], ['12:30'], ['12:30'], ['12:30'], []],
  );
});

test('a handler gets its slot, the one before, and the context', async (t) => {
  const site = scratchSite(t);
  const seen = [];
  const run = (given) => seen.push({ ...given }) && given.log('%d rows', 3);
  const cron = site.start({ context: 'db', jobs: [{ id: 'a', schedule: '0 * * * *', run }] });
  await cron.ready();
  await site.runAt('13:10', cron);
  await site.runAt('15:10', cron);
  const { signal, log, step, sleep, progress, enqueue, ...rest } = seen[1];
  assert.equal(seen[0].previousAt, null);
  assert.equal(signal.aborted, false);
  assert.deepEqual(rest, {
    id: `a@${at('15:00')}`,
    jobId: 'a',
    scheduledAt: new Date(at('15:00')),
    previousAt: new Date(at('13:00')),
    previousSuccessAt: new Date(at('13:00')),
    attempt: 1,
    args: undefined,
    context: 'db',
  });
  assert.equal((await cron.runs())[0].output, '3 rows');
});

test('a failed slot drops no later one', async (t) => {
  const site = scratchSite(t);
  const run = ({ scheduledAt }) => assert.notEqual(hhmm(scheduledAt), '14:00');
  const cron = site.start({ jobs: [{ id: 'a', schedule: '0 * * * *', catchUp: 'all', run }] });
  await cron.ready();
  await site.runAt('15:10', cron);
  assert.deepEqual(await statuses(cron), ['succeeded', 'failed', 'succeeded']);
});

test('a backlog resumes where a closed process left it', async (t) => {
  const site = scratchSite(t);
  const slots = [];
  const run = ({ scheduledAt }) => slots.push(hhmm(scheduledAt)) === 2 && void first.close();
  const jobs = [{ id: 'a', schedule: '0 * * * *', catchUp: 'all', run }];
  const first = site.start({ jobs });
  await first.ready();
  await site.runAt('17:01', first);
  await first.close();
  assert.deepEqual(slots, ['13:00', '14:00']);
  const second = site.start({ jobs });
  assert.deepEqual((await second.job('a')).backlog, { since: new Date(at('15:00')), slots: 3 });
  await second.runDue();
  assert.deepEqual(slots, ['13:00', '14:00', '15:00', '16:00', '17:00']);
});

test('a backlog shares the only place with other jobs, best priority first', async (t) => {
  const site = scratchSite(t);
  const order = [];
  const run = ({ jobId }) => void order.push(jobId);
  const jobs = [
    { id: 'low', schedule: '0 * * * *', priority: 'low', run },
    { id: 'backlog', schedule: '* * * * *', catchUp: 'all', priority: 'urgent', run },
    { id: 'medium', schedule: '0 * * * *', run },
  ];
  const cron = site.start({ jobs, concurrency: 1 });
  await cron.ready();
  await site.runAt('13:30', cron);
  assert.deepEqual(order.slice(0, 4), ['backlog', 'medium', 'low', 'backlog']);
  assert.equal(order.length, 62);
});

test('a month of minutes runs in order, and history keeps a quiet job and stays bounded', async (t) => {
  const site = scratchSite(t);
  let last = site.now;
  const run = ({ scheduledAt }) => {
    if (scheduledAt.getTime() === last + MINUTE) last += MINUTE;
  };
  const quiet = notingJob('quiet', '31 12 5 1 *');
  const cron = site.start({
    jobs: [quiet, { id: 'a', schedule: '* * * * *', catchUp: 'all', run }],
  });
  await cron.ready();
  await site.runAt(site.now + 30 * DAY, cron);
  assert.equal(last, site.now);
  const restarted = site.start({ jobs: [quiet] });
  assert.deepEqual(await statuses(restarted, { jobId: 'quiet' }), ['succeeded']);
  const kept = await restarted.runs({ jobId: 'a', limit: 100_000 });
  assert.ok(kept.length >= 500 && kept.length <= 1000, `${kept.length} runs kept`);
  assert.equal(kept[0].scheduledAt.getTime(), site.now);
});
