import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileStore, memoryStore } from '../../src/tools.ts';
import { watchEventLoop } from '../model/watchdog.mjs';
import { intercepted, watched } from '../model/watched-store.mjs';
import { latch, scratchSite } from '../support/site.mjs';

watchEventLoop();

const JOB = { id: 'a', handler: 'note', schedule: '@hourly' };

/** `cron` can have the answer to one write held back, while `other` goes on. */
function twoProcesses(t) {
  const site = scratchSite(t);
  const shared = memoryStore();
  const ran = [];
  let hold = null;
  const store = watched(
    intercepted(shared, async (name, _args, call) => {
      const held = name === 'updateJobs' ? hold : null;
      if (held) hold = null;
      const answer = await call();
      held?.written.resolve();
      await held?.released;
      return answer;
    }),
  );
  const handlers = { note: ({ jobId }) => void ran.push(jobId) };
  const cron = site.start({ store, handlers });
  const other = site.start({ store: shared, handlers });

  async function answeredLate(order, meanwhile) {
    const [written, released] = [latch(), latch()];
    hold = { written, released };
    const ordered = order();
    await written;
    await meanwhile();
    // A read may wait for the answer, but if it does not, it sees the later writes first.
    await Promise.race([cron.jobs().then(() => cron.jobs()), sleep(200)]);
    released.resolve();
    await ordered;
  }
  const unfrozen = (work) => store.guard(work(), t.name);
  return { site, cron, other, ran, answeredLate, unfrozen };
}

const ORDERS = {
  'schedule of a new job': { isNew: true, order: (cron) => cron.schedule(JOB) },
  'schedule of a known job': { order: (cron) => cron.schedule({ ...JOB, retries: 1 }) },
  edit: { order: (cron) => cron.edit('a', { retries: 1 }) },
  disable: { order: (cron) => cron.disable('a') },
  reset: { order: (cron) => cron.reset('a') },
};

for (const [name, { isNew, order }] of Object.entries(ORDERS)) {
  describe(`a late answer to ${name}`, () => {
    test('does not bring back a job that was removed meanwhile', (t) => {
      const { site, cron, other, ran, answeredLate, unfrozen } = twoProcesses(t);
      return unfrozen(async () => {
        await (isNew ? cron.ready() : cron.schedule(JOB));
        await answeredLate(
          () => order(cron),
          () => other.remove('a'),
        );
        await site.runAt('13:00', cron);
        assert.deepEqual([ran, await cron.jobs()], [[], []]);
        await assert.rejects(cron.disable('a'), { code: 'unknown' });
      });
    });

    test('does not hide a job that has taken its id meanwhile', (t) => {
      const { site, cron, other, ran, answeredLate, unfrozen } = twoProcesses(t);
      return unfrozen(async () => {
        await (isNew ? cron.ready() : cron.schedule(JOB));
        await answeredLate(
          () => order(cron),
          () => other.remove('a').then(() => other.schedule({ ...JOB, retries: 7 })),
        );
        await site.runAt('13:00', cron);
        assert.deepEqual([ran, (await cron.job('a')).retries], [['a'], 7]);
      });
    });
  });
}

test('a late answer to remove does not hide a job that has taken the id meanwhile', (t) => {
  const { site, cron, other, ran, answeredLate, unfrozen } = twoProcesses(t);
  return unfrozen(async () => {
    await cron.schedule(JOB);
    await answeredLate(
      () => cron.remove('a'),
      () => other.schedule(JOB),
    );
    await site.runAt('13:00', cron);
    assert.deepEqual(ran, ['a']);
  });
});

test('a one-off job that has run before its schedule() is answered stays over', (t) => {
  const { cron, other, ran, answeredLate, unfrozen } = twoProcesses(t);
  return unfrozen(async () => {
    await cron.ready();
    await answeredLate(
      () => cron.schedule({ id: 'once', handler: 'note' }),
      () => other.runDue(),
    );
    await cron.runDue();
    assert.deepEqual([ran, await cron.jobs()], [['once'], []]);
  });
});

for (const callers of [2, 8]) {
  test(`on files, ${callers} callers schedule side by side, and each job runs once`, async (t) => {
    const site = scratchSite(t);
    const store = watched(fileStore(site.stateDir));
    const ran = [];
    const cron = site.start({ store, handlers: { note: ({ jobId }) => void ran.push(jobId) } });
    const scheduled = [];
    const caller = async () => {
      while (scheduled.length < 600) scheduled.push((await cron.schedule({ handler: 'note' })).id);
    };
    const done = Promise.all(Array.from({ length: callers }, caller)).then(() => cron.runDue());
    await store.guard(done, 'schedule', { patience: 120_000 });
    assert.deepEqual(ran.sort(), scheduled.sort());
    assert.deepEqual(await cron.jobs(), []);
  });
}
