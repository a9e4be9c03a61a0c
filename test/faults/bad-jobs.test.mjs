import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { at, DAY, eventually, latch, notingJob, scratchSite, statuses } from '../support/site.mjs';

test('one job throws three times and another never settles, and their neighbour runs on time', async (t) => {
  const site = scratchSite(t, '12:59');
  const attempts = [];
  const throwing = ({ id, attempt }) => {
    attempts.push([id, attempt, site.now]);
    if (attempt <= 3) throw new Error('not yet');
  };
  let stuckRuns = 0;
  const stuck = () => new Promise(() => stuckRuns++);
  const neighbour = notingJob('neighbour', '* * * * *');
  const jobs = [
    { id: 'throws', schedule: '@hourly', retries: 3, run: throwing },
    { id: 'stuck', schedule: '* * * * *', timeout: 10, run: stuck },
    neighbour,
  ];
  const cron = site.start({ jobs, concurrency: 1 });
  await cron.ready();
  const minutes = ['13:00', '13:01', '13:02', '13:03', '13:04', '13:05', '13:06', '13:07'];
  for (const minute of minutes) await site.runAt(minute, cron);
  assert.deepEqual(neighbour.run.slots, minutes);
  assert.deepEqual(
    attempts,
    ['13:00', '13:01', '13:03', '13:07'].map((time, n) => [
      `throws@${at('13:00')}`,
      n + 1,
      at(time),
    ]),
  );
  assert.deepEqual([stuckRuns, await statuses(cron, { jobId: 'stuck' })], [1, ['timedOut']]);
  assert.equal(site.logged.filter((line) => line.includes('not yet')).length, 1);
});

test('code that ignores its timeout holds its job in every process until it settles', async (t) => {
  const site = scratchSite(t);
  const stuck = latch();
  const job = notingJob('a', '@hourly', { timeout: 10, runOnInstall: true });
  const first = site.start({ jobs: [{ ...job, run: () => stuck }] });
  await first.runDue();
  await first.close();
  const other = site.start({ jobs: [job] });
  await site.runAt('13:00', other);
  assert.deepEqual(job.run.slots, []);
  stuck.resolve();
  await eventually(() => other.runDue().then(() => job.run.slots.length > 0));
  assert.deepEqual(await statuses(other), ['timedOut', 'succeeded']);
});

test('what a run logs on its way out after a timeout is kept', async (t) => {
  const run = ({ signal, log }) => once(signal, 'abort').then(() => log(signal.reason.name));
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', timeout: 5, run }] });
  const { status, output } = await cron.runNow('a');
  assert.deepEqual([status, output], ['timedOut', 'TimeoutError']);
});

test('a timeout or a timer of more than 24.8 days does not fire at once', async (t) => {
  const site = scratchSite(t);
  const far = notingJob('far', { at: new Date(site.now + 40 * DAY) });
  const slow = { id: 'slow', schedule: '@yearly', timeout: '40d', run: () => setTimeout(60) };
  const warnings = [];
  const warned = (warning) => warnings.push(warning);
  process.on('warning', warned);
  const cron = site.start({ jobs: [far, slow], timer: true });
  assert.equal((await cron.runNow('slow')).status, 'succeeded');
  await cron.close({ timeout: '40d' });
  process.off('warning', warned);
  assert.deepEqual([far.run.slots, warnings], [[], []]);
});

test('a job that is disabled while it runs finishes, and its backlog stops', async (t) => {
  const site = scratchSite(t);
  const run = () => cron.disable('a');
  const cron = site.start({ jobs: [{ id: 'a', schedule: '@hourly', catchUp: 'all', run }] });
  await cron.ready();
  await site.runAt('17:00', cron);
  assert.deepEqual(
    [await statuses(cron), (await cron.job('a')).enabled],
    [['skipped', 'succeeded'], false],
  );
});

test('a job that removes itself is recorded, and does not come back', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ handlers: { last: ({ jobId }) => cron.remove(jobId) } });
  await cron.schedule({ id: 'a', handler: 'last', schedule: '@hourly', catchUp: 'all' });
  await site.runAt('17:00', cron);
  assert.deepEqual([await statuses(cron), await cron.jobs()], [['succeeded'], []]);
  assert.deepEqual(await site.start().jobs(), []);
});

test('a one-off that schedules itself again does not overlap itself', async (t) => {
  const site = scratchSite(t);
  const steps = [];
  const again = async ({ scheduledAt }) => {
    steps.push('start');
    const schedule = { at: new Date(+scheduledAt + 1000) };
    if (steps.length < 5) await cron.schedule({ id: 'a', handler: 'again', schedule });
    await setTimeout(5);
    steps.push('end');
  };
  const cron = site.start({ handlers: { again } });
  await cron.schedule({ id: 'a', handler: 'again', schedule: { at: '2026-01-05T09:00' } });
  await cron.runDue();
  assert.deepEqual(steps, ['start', 'end', 'start', 'end', 'start', 'end']);
});

test('whatever a handler, a listener or the logger throws stays inside', async (t) => {
  const hostile = new Proxy(
    {},
    { get: () => assert.fail('touched'), getPrototypeOf: () => assert.fail('touched') },
  );
  const thrown = [
    undefined,
    'text',
    { code: 7 },
    new Error('outer', { cause: new Error('inner') }),
    hostile,
  ];
  const jobs = thrown.map((value, n) => ({
    id: `j${n}`,
    schedule: '@daily',
    run: () => Promise.reject(value),
  }));
  const cron = scratchSite(t).start({ jobs, logger: { error: () => assert.fail('logger') } });
  cron.on('run', () => assert.fail('listener'));
  cron.on('failed', async () => assert.fail('async listener'));
  const errors = [];
  for (const { id } of jobs) errors.push((await cron.runNow(id)).error);
  assert.deepEqual(errors, [
    'undefined',
    'text',
    '{ code: 7 }',
    'outer: inner',
    'It threw a value that cannot be shown',
  ]);
});

test('only the end of a long output is kept', async (t) => {
  const run = ({ log }) => {
    for (let line = 1; line <= 100_000; line++) log('line', line);
  };
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', run }] });
  const { output } = await cron.runNow('a');
  assert.equal(output.length, 16 * 1024);
  assert.match(output, /^….*\nline 100000$/s);
});

test('an isolated job can loop, exit or run out of time, and the site goes on', async (t) => {
  const site = scratchSite(t);
  site.write('loop.cjs', 'module.exports = () => { for (;;); };');
  site.write('exit.cjs', 'module.exports = () => process.exit(3);');
  const isolated = (id, timeout) => ({
    id,
    schedule: '@daily',
    module: `${id}.cjs`,
    isolate: true,
    timeout,
  });
  const cron = site.start({ jobs: [isolated('loop', 300), isolated('exit', '1m')] });
  const runs = await Promise.all([cron.runNow('loop'), cron.runNow('exit')]);
  assert.deepEqual(
    runs.map(({ status }) => status),
    ['timedOut', 'failed'],
  );
  await eventually(async () => !(await cron.job('loop')).running);
});
