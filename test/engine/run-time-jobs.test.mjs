import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { hhmm, notingJob, scratchSite, statuses } from '../support/site.mjs';

const ids = async (cron) => (await cron.jobs()).map(({ id }) => id);

test('with no schedule it runs once with no further trigger, and leaves the list', async (t) => {
  const cron = scratchSite(t).start({ handlers: { ping() {} } });
  const succeeded = once(cron, 'succeeded');
  const { id } = await cron.schedule({ handler: 'ping' });
  assert.equal((await succeeded)[0].jobId, id);
  assert.deepEqual(await ids(cron), []);
  assert.deepEqual(await statuses(cron, { jobId: id }), ['succeeded']);
});

test('a one-off whose time has passed runs at once', async (t) => {
  const { run } = notingJob();
  const cron = scratchSite(t).start({ handlers: { run } });
  await cron.schedule({ handler: 'run', schedule: { at: '2026-01-05T09:00' } });
  await cron.runDue();
  assert.deepEqual(run.slots, ['09:00']);
});

test('an event survives a restart, runs once when overdue, and goes after its end', async (t) => {
  const site = scratchSite(t);
  const { run } = notingJob();
  const schedule = { every: '1h', start: '2026-01-05T13:00', end: '2026-01-05T16:00' };
  const first = site.start({ handlers: { run } });
  await first.schedule({ id: 'e', handler: 'run', schedule });
  await first.close();
  const cron = site.start({ handlers: { run } });
  await site.runAt('15:10', cron);
  assert.deepEqual(await ids(cron), ['e']);
  await site.runAt('19:00', cron);
  assert.deepEqual(run.slots, ['15:00', '16:00']);
  assert.deepEqual(await ids(cron), []);
});

test('scheduling the same job at each start keeps its place and its edits', async (t) => {
  const site = scratchSite(t);
  const { run } = notingJob();
  const job = { id: 'e', handler: 'run', schedule: { every: '1h' } };
  const first = site.start({ handlers: { run } });
  await first.schedule(job);
  await first.runDue();
  await first.edit('e', { retries: 4 });
  site.now += 600_000;
  const cron = site.start({ handlers: { run } });
  await cron.schedule(job);
  await cron.runDue();
  const { nextRunAt, retries } = await cron.job('e');
  assert.deepEqual([run.slots, hhmm(nextRunAt), retries], [['12:30'], '13:30', 4]);
});

test('a job that does not persist runs only in its process, and ends with it', async (t) => {
  const site = scratchSite(t);
  const job = notingJob('e', '0 * * * *');
  const [own, other] = [site.start(), site.start()];
  await assert.rejects(own.schedule(job), /persist: false/);
  await own.schedule({ ...job, persist: false });
  await own.runDue();
  await site.runAt('13:00', other);
  assert.deepEqual([job.run.slots, await ids(other)], [[], ['e']]);
  await own.runDue();
  await own.close();
  assert.deepEqual([job.run.slots, await ids(other)], [['13:00'], []]);
});

test('its action can be edited, and a new origin gets no credentials', async (t) => {
  const cron = scratchSite(t).start();
  await cron.schedule({ id: 'e', url: 'http://me:s3cret@127.0.0.1:1/a', schedule: '@yearly' });
  assert.doesNotMatch(JSON.stringify(await cron.jobs()), /s3cret/);
  await cron.edit('e', { url: 'http://127.0.0.1:1/b' });
  assert.equal((await cron.job('e')).action.hasAuth, true);
  await cron.edit('e', { url: 'http://127.0.0.1:2/b' });
  assert.equal((await cron.job('e')).action.hasAuth, false);
  await cron.remove('e');
  assert.deepEqual(await ids(cron), []);
});

test('a bad schedule or the id of a declared job is refused', async (t) => {
  const cron = scratchSite(t).start({ jobs: [notingJob('a', '@daily')] });
  await assert.rejects(cron.schedule({ id: 'a', handler: 'x' }), /already a job "a"/);
  const schedule = { repeat: 'monthly', day: 32, time: '08:00' };
  await assert.rejects(cron.schedule({ id: 'b', handler: 'x', schedule }), /"b".*day/);
  assert.deepEqual(await ids(cron), ['a']);
});
