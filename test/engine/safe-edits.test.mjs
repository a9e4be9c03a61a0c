import assert from 'node:assert/strict';
import { test } from 'node:test';
import { at, DAY, HOUR, notingJob, scratchSite } from '../support/site.mjs';

const handlers = { tidy() {}, other() {}, fail: () => Promise.reject(new Error('no')) };
const ENDED = { every: '1h', end: '2020-01-01' };

test('no edit stops a job that may not be disabled', async (t) => {
  const job = notingJob('a', '@hourly', { canBeDisabled: false });
  const cron = scratchSite(t).start({ jobs: [job] });
  const schedules = [
    { at: '2020-01-01' },
    { at: '2026-01-06' },
    ENDED,
    { every: '1h', end: '2099-01-01' },
    { every: '1h', count: 1 },
    { every: '1h', start: '2040-01-01' },
    { every: '3650d' },
    { repeat: 'daily', time: '03:00', interval: 5000 },
    { rrule: 'FREQ=DAILY;UNTIL=20990101' },
    '0 0 29 2 *',
    '0 0 * 1-6 *',
  ];
  for (const edit of [
    ...schedules.map((schedule) => ({ schedule })),
    { timeout: 1 },
    { catchUp: 'skip' },
    { retries: 1, retryDelay: '3650d' },
  ]) {
    const refusal = { code: 'locked', message: /may not be disabled, so/ };
    await assert.rejects(cron.edit('a', edit), refusal, JSON.stringify(edit));
  }
  assert.equal((await cron.job('a')).declared, null);

  const firstMonday = { repeat: 'monthly', nth: 1, weekdays: ['mon'], time: '08:00' };
  for (const schedule of ['@monthly', firstMonday, { every: '1s' }]) {
    await cron.edit('a', { schedule, timezone: 'Europe/Berlin', timeout: '10m', retries: 3 });
  }
});

test('such a job may be as rare or as finite as its definition, and keeps its work', async (t) => {
  const locked = { canBeDisabled: false, handler: 'tidy' };
  const cron = scratchSite(t).start({ handlers });
  await cron.schedule({ id: 'yearly', schedule: '@yearly', ...locked });
  await cron.schedule({ id: 'once', schedule: { at: '2026-01-09' }, ...locked });
  await cron.edit('yearly', { schedule: '0 4 1 7 *' });
  await cron.edit('once', { schedule: { at: '2026-01-12' } });
  for (const [id, edit] of [
    ['yearly', { schedule: '0 0 29 2 *' }],
    ['yearly', { handler: 'other' }],
    ['once', { schedule: { at: '2020-01-01' } }],
    ['once', { schedule: { at: '2040-01-01' } }],
  ]) {
    await assert.rejects(cron.edit(id, edit), { code: 'locked' }, JSON.stringify(edit));
  }
});

test('an edit that stopped a job is dropped once the job may not be disabled', async (t) => {
  const site = scratchSite(t);
  const job = notingJob('a', '@hourly');
  const old = site.start({ jobs: [job] });
  await old.edit('a', { schedule: { at: '2020-01-01' }, retries: 2 });
  await old.close();
  const cron = site.start({ jobs: [{ ...job, canBeDisabled: false }] });
  const { nextRunAt, retries } = await cron.job('a');
  assert.deepEqual([nextRunAt, retries], [new Date(at('13:00')), 2]);
});

test('edit, enable and reset refuse to leave an added job with no slot', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers });
  const soon = { handler: 'tidy', schedule: { at: new Date(site.now + HOUR) } };
  await cron.schedule({ id: 'daily', handler: 'tidy', schedule: '@daily' });
  await cron.schedule({ id: 'off', ...soon, enabled: false });
  await cron.schedule({ id: 'moved', ...soon });
  await cron.edit('moved', { schedule: { at: new Date(site.now + DAY) } });
  await site.runAt(site.now + 2 * HOUR, cron);

  await assert.rejects(cron.edit('daily', { schedule: ENDED }), /no slot left/);
  await assert.rejects(cron.enable('off'), /its last slot has passed/);
  await assert.rejects(cron.reset('moved'), /no slot left/);
  await cron.runDue();
  assert.equal((await cron.jobs()).length, 3);
  assert.deepEqual(await cron.runs(), []);

  await cron.edit('off', { schedule: { at: new Date(site.now + HOUR) } });
  await cron.enable('off');
});

test('a job that was added after its end, or that failed, stays to be corrected', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers });
  await cron.schedule({ id: 'late', handler: 'tidy', schedule: ENDED });
  await cron.schedule({ id: 'failed', handler: 'fail' });
  await cron.runDue();
  await cron.runNow('late');
  await cron.edit('failed', { handler: 'tidy' });
  await site.runAt(site.now + DAY, cron);
  assert.equal((await cron.jobs()).length, 2);

  await cron.edit('late', { schedule: '@daily' });
  assert.ok((await cron.job('late')).nextRunAt);
});

test('a job counts as overridden only while it differs from its definition', async (t) => {
  const site = scratchSite(t);
  const job = notingJob('a', '@hourly', { args: { n: 1 } });
  const old = site.start({ jobs: [job], handlers });
  await old.edit('a', { retries: 2, schedule: '@daily', args: { n: 2 } });
  await old.edit('a', { retries: 0, schedule: '@hourly', args: { n: 1 }, timezone: 'UTC' });
  assert.equal((await old.job('a')).declared, null);
  await old.edit('a', { priority: 'high' });
  await old.schedule({ id: 'b', handler: 'tidy', schedule: '@daily' });
  await old.edit('b', { handler: 'other' });
  assert.equal((await old.job('b')).declared.action.handler, 'tidy');
  await old.edit('b', { handler: 'tidy' });
  assert.equal((await old.job('b')).declared, null);
  await old.close();

  const next = site.start({ jobs: [{ ...job, priority: 'high' }] });
  assert.equal((await next.job('a')).declared, null);
  await next.close();
  assert.equal((await site.start({ jobs: [job] }).job('a')).priority, 'high');
});
