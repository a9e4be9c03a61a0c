import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createCron } from '../../src/index.ts';
import { eventually, notingJob, scratchSite } from '../support/site.mjs';

test('an unknown or mistyped option throws at once, and is named', () => {
  const cases = [
    [{ timeZone: 'UTC' }, /"timeZone".*Did you mean "timezone"/],
    [{ queue: { sizelimit: 1 } }, /"queue\.sizelimit".*"sizeLimit"/],
    [{ concurrency: 0 }, /"concurrency" must be a whole number/],
    [{ concurrency: '4' }, /"concurrency"/],
    [{ handlers: { a: 'a.js' } }, /"handlers"/],
    [{ packages: 'one' }, /"packages" must be an array/],
    [{ now: Date.now() }, /"now"/],
    [{ store: { connect() {} }, queue: { sizeLimit: 1 } }, /pickupDir/],
    [{ constructor: 1 }, /Unknown option "constructor"/],
    ['cronjobs.xml', /an object of options/],
  ];
  for (const [options, message] of cases) {
    assert.throws(() => createCron(options), { name: 'TypeError', message });
  }
});

test('making and closing a cron writes nothing', async (t) => {
  const site = scratchSite(t);
  await site.start({ jobs: [notingJob('a', '@daily')] }).close();
  assert.deepEqual(readdirSync(site.folder), ['site']);
});

test('ready rejects with every error, and the good jobs run all the same', async (t) => {
  const site = scratchSite(t);
  const good = notingJob('good', '@hourly');
  const jobs = [notingJob('a', '* * * *'), notingJob('b', '@daily', { timezone: 'Nowhere' }), good];
  const cron = site.start({ jobs });
  await assert.rejects(
    cron.ready(),
    ({ errors, message }) => errors.length === 2 && /"a".*\n.*"b"/.test(message),
  );
  await site.runAt('13:00', cron);
  assert.deepEqual(good.run.slots, ['13:00']);
});

test('a wrong zone is reported, and no job runs in another', async (t) => {
  const job = notingJob('a', '@hourly', { runOnInstall: true });
  const cron = scratchSite(t).start({ jobs: [job], timezone: 'Europe/Berln' });
  await cron.runDue();
  await assert.rejects(cron.ready(), /"timezone".*Europe\/Berln/);
  assert.deepEqual(job.run.slots, []);
});

test('a mistyped filter is refused', async (t) => {
  const cron = scratchSite(t).start();
  await assert.rejects(cron.runs({ jobID: 'a' }), /Did you mean "jobId"/);
  await assert.rejects(cron.runs({ status: 'ok' }), /one of running/);
  await assert.rejects(cron.jobs({ limit: -1 }), /"limit"/);
});

test('no more than concurrency runs at once', async (t) => {
  let [running, most] = [0, 0];
  const run = async () => {
    most = Math.max(most, ++running);
    await new Promise((end) => setTimeout(end, 30));
    running--;
  };
  const jobs = Array.from({ length: 7 }, (_, n) => ({
    id: `j${n}`,
    schedule: '@daily',
    runOnInstall: true,
    run,
  }));
  const cron = scratchSite(t).start({ jobs, concurrency: 3 });
  await cron.runDue();
  assert.deepEqual([most, (await cron.runs()).length], [3, 7]);
});

test('with timer, slots start with no visit, and never early', async (t) => {
  const job = notingJob('a', { every: '1s' });
  const cron = scratchSite(t).start({ jobs: [job], timer: true, now: undefined });
  await eventually(() => job.run.slots.length >= 2);
  const [second, first] = await cron.runs({ status: 'succeeded' });
  assert.equal(second.trigger, 'timer');
  assert.equal((second.scheduledAt - first.scheduledAt) % 1000, 0);
  assert.ok(second.startedAt >= second.scheduledAt);
});

test('work runs what a process that only enqueues has added, until close', async (t) => {
  const site = scratchSite(t);
  const options = { execute: false, handlers: { mail() {} } };
  const [web, worker] = [site.start(options), site.start(options)];
  await web.enqueue({ handler: 'mail' });
  await web.runDue();
  assert.deepEqual(await web.runs(), []);
  const working = worker.work();
  await once(worker, 'succeeded');
  await Promise.all([worker.close(), working]);
});

test('events report each change', async (t) => {
  const cron = scratchSite(t).start({ jobs: [notingJob('a', '@daily')] });
  const seen = [];
  cron.on('run', ({ status }) => seen.push(status));
  cron.on('job', ({ change }) => seen.push(change));
  cron.on('enqueued', ({ id }) => seen.push(id));
  await cron.disable('a');
  await cron.runNow('a');
  await cron.enqueue({ id: 'mail', handler: 'unknown' });
  await cron.cancelTask('mail');
  assert.deepEqual(seen, ['disabled', 'running', 'succeeded', 'mail', 'cancelled']);
});

test('the run log has one line for each run, and stays under its size', async (t) => {
  const site = scratchSite(t);
  const run = () => assert.fail('two\nlines');
  const jobs = [{ id: 'a', schedule: '* * * * *', catchUp: 'all', run }];
  const cron = site.start({ jobs, runLog: { path: 'logs/SCHED.LOG', maxBytes: 1000 } });
  await cron.ready();
  await site.runAt('14:00', cron);
  await cron.close();
  const path = join(site.root, 'logs/SCHED.LOG');
  assert.deepEqual(readdirSync(join(site.root, 'logs')), ['SCHED.LOG', 'SCHED.LOG.1']);
  assert.ok(statSync(path).size <= 1000 && statSync(`${path}.1`).size <= 1000);
  assert.equal(
    readFileSync(path, 'utf8').split('\n').at(-2),
    '2026-01-05T14:00:00.000Z\ta\tfailed\tfor 2026-01-05T14:00:00.000Z\tattempt 1\t0 ms\ttwo lines',
  );
});
