import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryStore } from '../../src/tools.ts';
import { ReplicatedStore } from '../model/replicated-store.mjs';
import { settled, watchEventLoop } from '../model/watchdog.mjs';
import { intercepted, watched } from '../model/watched-store.mjs';
import { at, eventually, notingJob, scratchSite, statuses } from '../support/site.mjs';
import { failoverTests } from './failover.mjs';

watchEventLoop();

describe('after a failover', () => {
  failoverTests((t) => {
    const store = new ReplicatedStore(memoryStore);
    return { site: scratchSite(t), store, lose: (write) => write().then(() => store.failOver()) };
  });
});

describe('on a store whose updates always lose', { concurrency: true }, () => {
  const FEW_CALLS = 200;
  const MADE = { id: 'made', handler: 'note', schedule: '@yearly' };

  async function losingSite(t, options) {
    const site = scratchSite(t);
    const fault = { isOn: false };
    const store = watched(
      intercepted(memoryStore(), async (name, [updates], call) =>
        fault.isOn && name === 'updateJobs' ? updates.map(() => null) : call(),
      ),
    );
    const job = notingJob('a', '@hourly');
    const start = (more) =>
      site.start({ store, jobs: [job], handlers: { note() {} }, ...options, ...more });
    const cron = start();
    await cron.schedule(MADE);
    await cron.runDue();
    fault.isOn = true;
    const withFewCalls = (work) => store.guard(work, t.name, { most: FEW_CALLS });
    return { site, cron, start, fault, slots: job.run.slots, withFewCalls };
  }

  const blamesStore = async (cron) => {
    const { ok, problems } = await cron.health();
    return !ok && problems.some(({ kind }) => kind === 'store');
  };

  for (const [name, order] of Object.entries({
    schedule: (cron) => cron.schedule({ ...MADE, id: 'new' }),
    remove: (cron) => cron.remove('made'),
    edit: (cron) => cron.edit('a', { retries: 1 }),
    disable: (cron) => cron.disable('a'),
    runNow: (cron) => cron.runNow('a', { wait: true }),
  })) {
    test(`${name} rejects, and succeeds once the fault is gone`, async (t) => {
      const { cron, fault, withFewCalls } = await losingSite(t);
      await withFewCalls(assert.rejects(order(cron)));
      fault.isOn = false;
      await settled(order(cron), name);
    });
  }

  test('runDue starts nothing, health says why, and work resumes by itself', async (t) => {
    const { site, cron, fault, slots, withFewCalls } = await losingSite(t);
    for (const time of ['13:00', '13:01', '13:02']) await withFewCalls(site.runAt(time, cron));
    assert.deepEqual(slots, []);
    assert.ok(await settled(blamesStore(cron), 'health'));
    assert.equal(site.logged.length, 1);

    fault.isOn = false;
    await eventually(() => cron.runDue().then(() => slots.length > 0));
    assert.deepEqual(slots, ['13:00']);
    await eventually(async () => (await cron.health()).ok);
  });

  test('a process that cannot register its jobs says so', async (t) => {
    const { start, withFewCalls } = await losingSite(t);
    const cron = start({ jobs: [notingJob('deployed', '@hourly')] });
    await withFewCalls(cron.runDue());
    assert.ok(await settled(blamesStore(cron), 'health'));
  });

  test('the end of a run is kept until it can be written', async (t) => {
    const { site, start, fault, withFewCalls } = await losingSite(t);
    let runs = 0;
    const run = () => {
      fault.isOn = ++runs === 1;
    };
    fault.isOn = false;
    const cron = start({ jobs: [{ id: 'b', schedule: '@hourly', run }] });
    await cron.ready();
    await withFewCalls(site.runAt('13:00', cron));
    fault.isOn = false;
    await eventually(() => cron.runDue().then(async () => (await statuses(cron))[0] !== 'running'));
    assert.deepEqual([runs, await statuses(cron)], [1, ['succeeded']]);
  });

  test('a worker does not hammer it', async (t) => {
    const { site, cron, withFewCalls } = await losingSite(t);
    site.now = at('13:00');
    const working = cron.work();
    await withFewCalls(sleep(2000));
    await settled(Promise.all([cron.close(), working]), 'close');
  });

  test('close gives up on a job that it cannot take away', async (t) => {
    const { cron, fault, withFewCalls } = await losingSite(t);
    fault.isOn = false;
    await cron.schedule({ id: 'mine', schedule: '@yearly', run() {}, persist: false });
    fault.isOn = true;
    await withFewCalls(cron.close());
  });
});

test('a task that is cancelled while its claim is in doubt is recorded as cancelled', async (t) => {
  const site = scratchSite(t);
  const shared = memoryStore();
  const web = site.start({ store: shared, execute: false });
  const store = intercepted(shared, async (name, _args, call) => {
    const answer = await call();
    if (name !== 'handOver' || answer.claimed.length === 0) return answer;
    await web.cancelTask('x');
    throw new Error('The reply was lost');
  });
  const cron = site.start({ store, handlers: { note() {} } });
  const run = await settled(cron.enqueue({ id: 'x', handler: 'note', wait: true }), 'the wait');
  assert.deepEqual([run.status, await statuses(cron)], ['cancelled', ['cancelled']]);
});
