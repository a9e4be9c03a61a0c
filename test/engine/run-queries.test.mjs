import assert from 'node:assert/strict';
import { test } from 'node:test';
import { FAILURES, memoryStore } from '../../src/tools.ts';
import { at, DAY, hhmm, latch, MINUTE, scratchSite } from '../support/site.mjs';

test('runs are chosen by several statuses and by their start, running ones too', async (t) => {
  const site = scratchSite(t);
  const [started, end] = [latch(), latch()];
  const plans = {
    '13:00': () => assert.fail('boom'),
    '14:00': () => {},
    '15:00': () => assert.fail('boom'),
    '16:00': () => started.resolve() ?? end,
  };
  const run = ({ scheduledAt }) => plans[hhmm(scheduledAt)]();
  const cron = site.start({ jobs: [{ id: 'job', schedule: '@hourly', run, retries: 0 }] });
  await cron.ready();
  for (const time of ['13:00', '14:00', '15:00']) await site.runAt(time, cron);
  void site.runAt('16:00', cron);
  await started;
  const found = async (query) => (await cron.runs(query)).map(({ startedAt }) => hhmm(startedAt));
  const time = (text) => new Date(at(text));
  assert.deepEqual(await found({ status: FAILURES }), ['15:00', '13:00']);
  assert.deepEqual(await found({ status: ['succeeded', 'running'] }), ['16:00', '14:00']);
  assert.deepEqual(await found({ status: ['failed', 'running'], offset: 1, limit: 1 }), ['15:00']);
  assert.deepEqual(await found({ status: [] }), []);
  assert.deepEqual(await found({ since: time('15:00') }), ['16:00', '15:00']);
  assert.deepEqual(await found({ since: time('13:01'), until: time('15:00') }), ['15:00', '14:00']);
  end.resolve();
  await assert.rejects(cron.runs({ status: ['failed', 'broken'] }), /"status" must be one of/);
  await assert.rejects(cron.runs({ since: site.now }), /"since" must be a valid Date/);
  await assert.rejects(cron.runs({ until: new Date('never') }), /"until" must be a valid Date/);
});

for (const failEvery of [1, 100]) {
  test(`a day's failures are kept of a job that runs each minute, and fails one time in ${failEvery}`, async (t) => {
    const site = scratchSite(t);
    let count = 0;
    const run = () => assert.ok(++count % failEvery !== 0);
    const jobs = [{ id: 'job', schedule: '* * * * *', run, retries: 0 }];
    const cron = site.start({ jobs, store: memoryStore(), stateDir: undefined });
    await cron.ready();
    for (let n = 0; n < 2880; n++) await site.runAt(site.now + MINUTE, cron);
    const since = new Date(site.now - DAY + 1);
    const failures = await cron.runs({ status: FAILURES, since, limit: Infinity });
    assert.equal(failures.length, Math.floor(2880 / failEvery) - Math.floor(1440 / failEvery));
  });
}
