import assert from 'node:assert/strict';
import { test } from 'node:test';
import { at, DAY, notingJob, scratchSite } from '../support/site.mjs';

for (const catchUp of ['once', 'all', 'skip']) {
  test(`a step back of five minutes repeats nothing (${catchUp})`, async (t) => {
    const site = scratchSite(t);
    const job = notingJob('a', '@hourly', { catchUp });
    const cron = site.start({ jobs: [job] });
    await cron.ready();
    for (const time of ['13:02', '12:57', '13:00', '13:03', '14:00']) {
      await site.runAt(time, cron);
      await site.start({ jobs: [job] }).runDue();
    }
    assert.deepEqual(job.run.slots, ['13:00', '14:00']);
  });
}

for (const restarts of [false, true]) {
  test(`a clock that was a year fast is reported, and jobs resume (restart: ${restarts})`, async (t) => {
    const site = scratchSite(t);
    const failing = notingJob('retrying', '@hourly', { retries: 1 });
    const run = (given) => (site.now > at('23:00') ? assert.fail('broken') : failing.run(given));
    const jobs = [notingJob('a', '@hourly'), notingJob('b', { every: '1h' }), { ...failing, run }];
    site.now += 365 * DAY;
    let cron = site.start({ jobs });
    await cron.ready();
    await site.runAt(site.now + DAY, cron);
    if (restarts) {
      await cron.close();
      cron = site.start({ jobs });
    }
    await site.runAt('12:40', cron);
    assert.ok((await cron.health()).problems.some(({ kind }) => kind === 'clock'));
    await site.runAt('13:45', cron);
    assert.deepEqual(
      [jobs[0].run.slots, jobs[1].run.slots, failing.run.slots],
      [['12:00', '13:00'], ['12:30', '13:40'], ['13:00']],
    );
  });
}

test('a task that waits for a retry is not put off by a clock that was a year fast', async (t) => {
  const site = scratchSite(t);
  const attempts = [];
  const flaky = ({ attempt }) => attempts.push(attempt) === 1 && assert.fail('first');
  const cron = site.start({ handlers: { flaky } });
  site.now += 365 * DAY;
  await cron.enqueue({ handler: 'flaky', retries: 1 });
  await cron.runDue();
  await site.runAt('12:30', cron);
  await site.runAt('12:32', cron);
  assert.deepEqual(attempts, [1, 2]);
});

test('the gate opens when the clock has gone back', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ jobs: [notingJob('a', '@hourly')] });
  await cron.runDue();
  assert.equal(cron.gate.admits(), false);
  site.now--;
  assert.deepEqual([cron.gate.admits(), cron.gate.admits()], [true, false]);
});
