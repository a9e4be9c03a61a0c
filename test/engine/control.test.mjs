import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cronjobsXml, hhmm, latch, notingJob, scratchSite, statuses } from '../support/site.mjs';

const TIDY = { classpath: 'lib/Tidy.class.php', canbeedited: 1, canbedisabled: 1 };
const handlers = { Tidy() {} };

test('a locked job refuses disable and edit, and says why', async (t) => {
  const site = scratchSite(t);
  site.write('cronjobs.xml', cronjobsXml({ classpath: TIDY.classpath }));
  const cron = site.start({ handlers });
  await assert.rejects(cron.disable('Tidy'), { code: 'locked', message: /canBeDisabled/ });
  await assert.rejects(cron.edit('Tidy', { schedule: '5 * * * *' }), /canBeEdited/);
  await assert.rejects(cron.enable('Tidi'), { code: 'unknown', message: /Did you mean "Tidy"/ });
  await assert.rejects(cron.remove('Tidy'), /not made at run time/);
});

test('overrides survive a restart and a new file, until reset', async (t) => {
  const site = scratchSite(t);
  site.write('cronjobs.xml', cronjobsXml(TIDY));
  const first = site.start({ handlers });
  await first.edit('Tidy', { schedule: '45 * * * *', retries: 2 });
  await first.disable('Tidy');
  await first.close();
  site.write('cronjobs.xml', cronjobsXml({ ...TIDY, startminute: 10 }));
  const cron = site.start({ handlers });
  const job = await cron.job('Tidy');
  assert.deepEqual(
    [job.schedule, job.retries, job.enabled, job.nextRunAt],
    ['45 * * * *', 2, false, null],
  );
  assert.equal(job.declared.schedule, '10 * * * *');
  await cron.reset('Tidy');
  const after = await cron.job('Tidy');
  assert.deepEqual([after.enabled, hhmm(after.nextRunAt), after.declared], [true, '13:10', null]);
});

test('a file that withdraws a permission ends the override, with no restart', async (t) => {
  const site = scratchSite(t);
  site.write('cronjobs.xml', cronjobsXml(TIDY));
  const cron = site.start({ handlers });
  await cron.edit('Tidy', { schedule: '45 * * * *' });
  await cron.disable('Tidy');
  site.write('cronjobs.xml', cronjobsXml({ ...TIDY, canbeedited: 0, canbedisabled: 0 }));
  const job = await cron.job('Tidy');
  assert.deepEqual([job.schedule, job.enabled], ['0 * * * *', true]);
});

test('a bad edit names the job and changes nothing', async (t) => {
  const cron = scratchSite(t).start({ jobs: [notingJob('a', '0 * * * *')] });
  await assert.rejects(cron.edit('a', { schedule: '61 * * * *' }), /"a".*61/);
  await assert.rejects(cron.edit('a', { timezone: 'Mars/Olympus' }), /"a".*Mars/);
  await assert.rejects(cron.edit('a', { shedule: '1 * * * *' }), /schedule/);
  await assert.rejects(cron.edit('a', { isolate: true }), /needs a module/);
  await assert.rejects(cron.edit('a', { command: 'true' }), /where it is defined/);
  assert.equal((await cron.job('a')).declared, null);
});

test('time spent disabled is no backlog', async (t) => {
  const site = scratchSite(t);
  const job = notingJob('a', '0 * * * *', { catchUp: 'all' });
  const cron = site.start({ jobs: [job] });
  await cron.disable('a');
  await site.runAt('15:30', cron);
  await cron.enable('a');
  await site.runAt('16:30', cron);
  assert.deepEqual(job.run.slots, ['16:00']);
});

test('a changed schedule drops no slot that was owed, and invents none', async (t) => {
  const site = scratchSite(t);
  const jobs = [notingJob('all', '0 * * * *', { catchUp: 'all' }), notingJob('once', '0 0 1 1 *')];
  const cron = site.start({ jobs });
  await cron.ready();
  site.now += 2 * 3600_000;
  await cron.edit('all', { schedule: '40 * * * *' });
  await cron.edit('once', { schedule: '20 * * * *' });
  site.now += 20 * 60_000;
  await cron.edit('all', { schedule: '55 * * * *' });
  await site.runAt('15:10', cron);
  assert.deepEqual(jobs[0].run.slots, ['13:00', '14:00', '14:40', '14:55']);
  assert.deepEqual(jobs[1].run.slots, []);
});

test('runNow runs that job alone, even if disabled, and uses no slot', async (t) => {
  const site = scratchSite(t);
  const jobs = [
    notingJob('a', '0 * * * *'),
    notingJob('b', '0 * * * *'),
    notingJob('off', '0 * * * *', { enabled: false }),
  ];
  const cron = site.start({ jobs });
  await cron.ready();
  site.now += 3600_000;
  const run = await cron.runNow('a');
  await cron.runNow('off');
  assert.deepEqual([run.status, run.trigger], ['succeeded', 'manual']);
  assert.deepEqual(
    jobs.map((job) => job.run.slots),
    [['13:30'], [], ['13:30']],
  );
  await cron.runDue();
  assert.deepEqual(jobs[0].run.slots, ['13:30', '13:00']);
});

test('another process sees a run, may not overlap it, and can cancel it', async (t) => {
  const site = scratchSite(t);
  const started = latch();
  const run = ({ signal }) =>
    new Promise((end) => started.resolve(signal.addEventListener('abort', end)));
  const jobs = [{ id: 'a', schedule: '0 * * * *', retries: 3, run }];
  const ended = site.start({ jobs }).runNow('a');
  await started;
  const other = site.start({ jobs });
  assert.deepEqual(await statuses(other), ['running']);
  await assert.rejects(other.runNow('a'), /running already/);
  await other.cancelRun('a');
  assert.equal((await ended).status, 'cancelled');
  assert.equal(hhmm((await other.job('a')).nextRunAt), '13:00');
});

test('a pause holds every process, and what it missed is caught up', async (t) => {
  const site = scratchSite(t);
  const job = notingJob('a', '0 * * * *', { catchUp: 'all' });
  const cron = site.start({ jobs: [job], handlers });
  await cron.ready();
  const other = site.start();
  await other.pause();
  await site.runAt('14:10', cron);
  await cron.enqueue({ handler: 'Tidy' });
  await cron.runDue();
  assert.deepEqual(await cron.runs(), []);
  await other.resume();
  await cron.runDue();
  assert.deepEqual(job.run.slots, ['13:00', '14:00']);
  assert.equal((await cron.runs()).length, 3);
});

test('a job whose WCF options are off does not run, and has no backlog later', async (t) => {
  const site = scratchSite(t);
  site.write('cronjobs.xml', cronjobsXml({ ...TIDY, options: 'shop,forum', execmultiple: 1 }));
  const off = site.start({ handlers });
  await off.ready();
  await site.runAt('15:30', off);
  await off.close();
  const on = site.start({ handlers, options: ['forum'] });
  await on.runDue();
  assert.equal((await site.start({ guest: true }).job('Tidy')).enabled, true);
  await site.runAt('16:30', on);
  assert.deepEqual(
    (await on.runs()).map((run) => hhmm(run.scheduledAt)),
    ['16:00'],
  );
});

test('a guest lists and steers the jobs that only the site has, in the zone of the site', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ timezone: 'Asia/Tokyo', jobs: [notingJob('code', '0 9 * * *')] });
  await cron.ready();
  const guest = site.start({ guest: true, timezone: undefined });
  assert.equal((await guest.status()).timezone, 'Asia/Tokyo');
  assert.equal(hhmm((await guest.jobs())[0].nextRunAt), '00:00');
  await assert.rejects(guest.runNow('code'), /does not have the code/);
  await guest.disable('code');
  assert.equal((await cron.job('code')).enabled, false);
});
