import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { HOUR, MINUTE, notingJob, scratchSite } from '../support/site.mjs';

const kinds = async (cron) => {
  const { ok, problems } = await cron.health();
  return [ok, ...problems.map(({ kind }) => kind)];
};

test('a job is overdue after ten minutes, unless all is paused', async (t) => {
  const site = scratchSite(t, '12:59');
  const cron = site.start({ jobs: [notingJob('a', '@hourly')] });
  await cron.ready();
  site.now += 11 * MINUTE;
  assert.deepEqual(await kinds(cron), [true]);
  site.now += MINUTE;
  assert.match((await cron.health()).problems[0].message, /"a" is overdue by 11/);
  await cron.pause();
  assert.deepEqual(await kinds(cron), [true, 'paused']);
});

test('a job is failing until it next succeeds', async (t) => {
  let broken = true;
  const run = () => assert.ok(!broken, 'no database');
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', run }] });
  await cron.runNow('a');
  assert.deepEqual(await kinds(cron), [false, 'failing']);
  broken = false;
  await cron.runNow('a');
  assert.deepEqual(await kinds(cron), [true]);
});

test('a job that is held by code which ignored its timeout says so', async (t) => {
  const run = () => new Promise(() => {});
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', timeout: 1, run }] });
  await cron.runNow('a');
  assert.match((await cron.health()).problems[0].message, /still running.*isolate/);
});

test('thin traffic is named for the schedule that suffers, with what to do', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({
    jobs: [notingJob('often', '*/5 * * * *'), notingJob('rare', '0 */6 * * *')],
  });
  await cron.ready();
  for (let visit = 0; visit < 24; visit++) await site.runAt(site.now + HOUR, cron);
  const { ok, problems } = await cron.health();
  assert.deepEqual([ok, problems.length], [true, 1]);
  assert.match(
    problems[0].message,
    /"often" is due every 5 minutes, median 55 minutes late.*beacon/,
  );
});

test('a state folder in a document root is reported', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({
    stateDir: join(site.folder, 'public_html/state'),
    handlers: { mail() {} },
  });
  assert.deepEqual(await kinds(cron), [true, 'exposed']);
});

test('a store that cannot be opened is a problem, and no rejection of a trigger', async (t) => {
  const site = scratchSite(t);
  const stateDir = site.write('a-file', '');
  const cron = site.start({ stateDir });
  await cron.runDue();
  await cron.runDue();
  assert.deepEqual(await kinds(cron), [false, 'store']);
  await assert.rejects(cron.enqueue({ handler: 'mail' }), (error) =>
    error.message.includes(stateDir),
  );
  assert.deepEqual(
    site.logged.map((line) => line.includes(stateDir)),
    [true],
  );
});
