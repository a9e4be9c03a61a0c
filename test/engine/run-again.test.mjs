import assert from 'node:assert/strict';
import { test } from 'node:test';
import { at, HOUR, hhmm, scratchSite } from '../support/site.mjs';

/** A site whose `work` fails, naming its slot, until `isBroken` is turned off. */
function brokenSite(t, job) {
  const site = Object.assign(scratchSite(t), { isBroken: true });
  const work = ({ scheduledAt }) => assert.ok(!site.isBroken, `broken at ${hhmm(scheduledAt)}`);
  const jobs = job ? [{ id: 'job', schedule: '@hourly', handler: 'work', retries: 0, ...job }] : [];
  const cron = site.start({ handlers: { work }, jobs });
  const again = (time) => cron.runNow('job', { slot: new Date(at(time)) });
  const errors = async () =>
    (await cron.health()).problems
      .filter(({ kind }) => kind === 'failing')
      .map(({ message }) => message);
  return Object.assign(site, { cron, again, errors });
}

for (const catchUp of ['once', 'all']) {
  test(`with catchUp ${catchUp}, the repeat of a slot does not clear a later slot's failure`, async (t) => {
    const site = brokenSite(t, { catchUp });
    const { cron, again, errors } = site;
    await cron.ready();
    for (const time of ['13:00', '14:00']) await site.runAt(time, cron);
    site.now += HOUR / 2;
    assert.equal((await again('13:00')).error, 'broken at 13:00');
    site.isBroken = false;
    const { id, status, scheduledAt } = await again('13:00');
    assert.deepEqual([id, status, hhmm(scheduledAt)], [`job@${at('13:00')}`, 'succeeded', '13:00']);
    assert.equal((await cron.job('job')).failure, 'broken at 14:00');
    assert.match((await errors())[0], /slot,? 2026-01-05.14:00.*broken at 14:00/);
    await again('14:00');
    const { failure, failedSlots } = await cron.job('job');
    assert.deepEqual([failure, failedSlots, await errors()], [null, null, []]);
  });
}

test('a dismissed failure does not keep a later one from being cleared', async (t) => {
  const site = brokenSite(t, {});
  const { cron, again } = site;
  await cron.ready();
  for (const time of ['13:00', '14:00']) await site.runAt(time, cron);
  await cron.dismissFailed('job');
  await again('13:00');
  assert.equal((await cron.job('job')).failure, 'broken at 13:00');
  site.isBroken = false;
  await again('13:00');
  assert.equal((await cron.job('job')).failure, null);
});

test('a failed run by hand is cleared by another, which leaves failed slots owed', async (t) => {
  const site = brokenSite(t, { catchUp: 'all' });
  const { cron } = site;
  await cron.ready();
  await site.runAt('13:00', cron);
  await cron.runNow('job');
  site.isBroken = false;
  await cron.runNow('job');
  const { failure, failedSlots } = await cron.job('job');
  assert.deepEqual([failure, failedSlots.count], [null, 1]);
});

for (const [name, schedule] of [['at once'], ['for a time', { at: '2026-01-05T13:00' }]]) {
  test(`a one-off ${name} that failed can be run again for its slot, and then leaves`, async (t) => {
    const site = brokenSite(t);
    const { cron } = site;
    await cron.schedule({ id: 'job', handler: 'work', retries: 0, schedule });
    await site.runAt('13:10', cron);
    const [failed] = await cron.runs();
    site.isBroken = false;
    const run = await cron.runNow('job', { slot: failed.scheduledAt });
    assert.deepEqual([failed.status, run.status, run.id], ['failed', 'succeeded', failed.id]);
    assert.deepEqual([await cron.job('job'), await site.errors()], [null, []]);
  });
}

test('a failed task is run again under its id, and clears only its own failure', async (t) => {
  const site = brokenSite(t);
  const { cron } = site;
  for (const id of ['a', 'b']) await cron.enqueue({ id, handler: 'work', wait: true });
  site.isBroken = false;
  await cron.retryTask('a');
  await cron.runDue();
  const [{ id, status, attempt }] = await cron.runs();
  assert.deepEqual([id, status, attempt], ['a', 'succeeded', 2]);
  assert.deepEqual(
    (await cron.tasks()).map(({ id, state }) => [id, state]),
    [['b', 'failed']],
  );
});
