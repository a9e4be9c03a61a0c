import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, HOUR, latch, scratchSite } from '../support/site.mjs';

const facts = (runs) =>
  runs.map(({ status, attempt, willRetry, cancelling }) => [
    status,
    attempt,
    willRetry,
    cancelling,
  ]);
const fail = () => assert.fail('boom');

/** The same work as a job and as a task, each with how it is started and cancelled. */
const KINDS = {
  job: (site, work, policy) => {
    const cron = site.start({ jobs: [{ id: 'work', schedule: '@daily', run: work, ...policy }] });
    return {
      cron,
      begin: () => cron.runNow('work', { wait: false }),
      cancel: (by) => by.cancelRun('work'),
    };
  },
  task: (site, work, policy) => {
    const cron = site.start({ handlers: { work } });
    const begin = () => cron.enqueue({ id: 'work', handler: 'work', ...policy });
    return { cron, begin, cancel: (by) => by.cancelTask('work') };
  },
};

for (const [kind, open] of Object.entries(KINDS)) {
  test(`a ${kind}'s cancelled retry is no attempt, and the last one promises none`, async (t) => {
    const site = scratchSite(t);
    const { cron, begin, cancel } = open(site, fail, { retries: 3 });
    await begin();
    await cron.runDue();
    await site.runAt(site.now + HOUR, cron);
    await cancel(cron);
    const expected = [
      ['cancelled', 0, false, false],
      ['failed', 2, false, false],
      ['failed', 1, true, false],
    ];
    assert.deepEqual(facts(await cron.runs()), expected);
    await cron.close();
    assert.deepEqual(facts(await site.start().runs()), expected);
  });

  test(`a cancelled ${kind} is listed as running until its code settles`, async (t) => {
    const site = scratchSite(t);
    const [started, settle, recorded] = [latch(), latch(), latch()];
    t.after(settle.resolve);
    const { cron, begin, cancel } = open(site, () => started.resolve() ?? settle, {});
    cron.on('cancelled', recorded.resolve);
    await begin();
    await started;
    const other = site.start({ guest: true });
    assert.deepEqual(facts(await other.runs()), [['running', 1, false, false]]);
    await cancel(other);
    const lingering = [['running', 1, false, true]];
    assert.deepEqual(facts(await other.runs()), lingering);
    await cron.runs();
    await recorded;
    for (const reader of [cron, other]) {
      assert.deepEqual(facts(await reader.runs()), lingering);
      assert.deepEqual(facts(await reader.runs({ status: 'running' })), lingering);
      assert.deepEqual(await reader.runs({ status: 'cancelled' }), []);
      assert.deepEqual(await reader.runs({ offset: 1 }), []);
    }
    if (kind === 'job') assert.equal((await other.job('work')).lastRun.cancelling, true);
    else {
      const [{ state, cancelling }] = await other.tasks();
      assert.deepEqual([state, cancelling], ['running', true]);
    }
    settle.resolve();
    await eventually(async () => (await other.runs({ status: 'cancelled' })).length > 0);
    assert.deepEqual(facts(await other.runs()), [['cancelled', 1, false, false]]);
  });

  test(`a ${kind} that is cancelled after its timeout, while its code runs on, ends as cancelled`, async (t) => {
    const site = scratchSite(t);
    const [settle, timedOut] = [latch(), latch()];
    t.after(settle.resolve);
    const { cron, begin, cancel } = open(site, () => settle, { timeout: 20, retries: 1 });
    cron.on('timedOut', timedOut.resolve);
    await begin();
    await eventually(() => Promise.race([timedOut, null]));
    await cancel(cron);
    assert.equal((await cron.runs())[0].cancelling, true);
    settle.resolve();
    await eventually(async () => !(await cron.runs())[0].cancelling);
    assert.deepEqual(facts(await cron.runs()), [
      ['cancelled', 0, false, false],
      ['timedOut', 1, false, false],
    ]);
  });
}

test('cancelRun with the id of a run that has ended leaves the next run alone', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({ jobs: [{ id: 'job', schedule: '@hourly', run: fail, retries: 0 }] });
  const { id: ended } = await cron.runNow('job');
  await assert.rejects(cron.cancelRun('job'), { code: 'conflict' });
  await cron.edit('job', { retries: 1 });
  await site.runAt('13:00', cron);
  const { pendingRun } = await cron.job('job');
  const refused = { code: 'conflict', message: /neither running nor waiting/ };
  await assert.rejects(cron.cancelRun('job', { runId: ended }), refused);
  for (const wrong of [ended, { id: ended }, { runId: null }])
    await assert.rejects(cron.cancelRun('job', wrong), TypeError);
  assert.deepEqual((await cron.job('job')).pendingRun, pendingRun);
  await cron.cancelRun('job', { runId: pendingRun.id });
  assert.equal((await cron.job('job')).pendingRun, null);
});
