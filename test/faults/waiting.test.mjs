import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryStore } from '../../src/tools.ts';
import { settled } from '../model/watchdog.mjs';
import { at, eventually, latch, scratchSite } from '../support/site.mjs';

const WORK = { handler: 'work' };
/** Time for a start that must not happen. */
const QUIET_MS = 100;

/** Its runs of `work` last until `finish`. */
function busySite(t, concurrency, handlers) {
  const site = scratchSite(t);
  const finished = latch();
  const working = { now: 0, most: 0 };
  const work = async () => {
    working.most = Math.max(working.most, ++working.now);
    await finished;
    working.now--;
  };
  const jobs = [
    ...['a', 'b', 'c'].map((id) => ({ id, schedule: '@hourly', run: work })),
    { id: 'manual', schedule: '@yearly', run: work },
  ];
  const store = memoryStore();
  const cron = site.start({ store, concurrency, jobs, handlers: { work, ...handlers } });
  const filled = () => eventually(() => working.now >= concurrency);
  async function finish(calls) {
    await filled();
    await sleep(QUIET_MS);
    finished.resolve();
    await settled(Promise.all([calls, cron.runDue()]), t.name);
    return working.most;
  }
  return { site, cron, filled, finish };
}

const FILLERS = {
  async tasks({ cron }) {
    for (let count = 0; count < 5; count++) await cron.enqueue(WORK);
  },
  async jobs({ site, cron }) {
    await cron.ready();
    site.now = at('13:00');
    void cron.runDue();
  },
};

const CALLS = {
  'enqueue with wait': (cron) => cron.enqueue({ ...WORK, wait: true }),
  'five enqueues with wait': (cron) =>
    Promise.all([1, 2, 3, 4, 5].map(() => cron.enqueue({ ...WORK, wait: true }))),
  'an urgent enqueue with wait': (cron) =>
    cron.enqueue({ ...WORK, wait: true, priority: 'urgent' }),
  'runNow without wait': (cron) => cron.runNow('manual', { wait: false }),
  'runNow with wait': (cron) => cron.runNow('manual', { wait: true }),
};

for (const [kind, fill] of Object.entries(FILLERS)) {
  describe(`while ${kind} fill the concurrency`, () => {
    for (const [name, call] of Object.entries(CALLS)) {
      test(`${name} from outside starts nothing more`, async (t) => {
        const busy = busySite(t, 2);
        await fill(busy);
        await busy.filled();
        assert.equal(await busy.finish(call(busy.cron)), 2);
      });
    }
  });
}

test('a wait that a finished handler left behind starts nothing more', async (t) => {
  const go = latch();
  let leftBehind;
  const leave = () => {
    leftBehind = go.then(() => busy.cron.enqueue({ ...WORK, wait: true }));
  };
  const busy = busySite(t, 2, { leave });
  await busy.cron.enqueue({ handler: 'leave' });
  await FILLERS.tasks(busy);
  await busy.filled();
  go.resolve();
  assert.equal(await busy.finish(leftBehind), 2);
});

test("a wait in another cron's handler starts nothing more", async (t) => {
  const busy = busySite(t, 2);
  await FILLERS.tasks(busy);
  await busy.filled();
  const ask = () => busy.cron.enqueue({ ...WORK, wait: true });
  const neighbour = busy.site.start({ store: memoryStore(), handlers: { ask } });
  assert.equal(await busy.finish(neighbour.enqueue({ handler: 'ask', wait: true })), 2);
});

for (const [name, call] of Object.entries(CALLS)) {
  test(`a handler lends only its own permit to ${name}`, async (t) => {
    const go = latch();
    const parent = () => go.then(() => call(busy.cron));
    const busy = busySite(t, 3, { parent });
    await busy.cron.enqueue({ handler: 'parent' });
    await FILLERS.tasks(busy);
    await eventually(async () => (await busy.cron.tasks({ state: 'running' })).length === 3);
    go.resolve();
    assert.equal(await busy.finish(), 3);
  });
}

for (const concurrency of [1, 3]) {
  test(`handlers that all wait, three deep, finish with a concurrency of ${concurrency}`, async (t) => {
    const descend = async ({ args: depth, log }) => {
      await sleep(1);
      if (depth === 0) return log('bottom');
      log((await cron.enqueue({ handler: 'descend', args: depth - 1, wait: true })).output);
    };
    const cron = scratchSite(t).start({ concurrency, handlers: { descend } });
    const top = () => cron.enqueue({ handler: 'descend', args: 3, wait: true });
    const runs = await settled(Promise.all([top(), top(), top(), top()]), 'the waits');
    assert.deepEqual(
      runs.map(({ output }) => output),
      Array(4).fill('bottom'),
    );
  });
}

test('a job that waits for a task that waits for a job finishes with a concurrency of 1', async (t) => {
  const site = scratchSite(t);
  const order = [];
  const outer = async () => order.push((await cron.enqueue({ handler: 'mid', wait: true })).status);
  const mid = async () => order.push((await cron.runNow('inner', { wait: true })).status);
  const jobs = [
    { id: 'outer', schedule: '@hourly', run: outer },
    { id: 'inner', schedule: '@yearly', run: () => order.push('inner') },
  ];
  const cron = site.start({ concurrency: 1, jobs, handlers: { mid } });
  await cron.ready();
  await settled(site.runAt('13:00', cron), 'runDue');
  assert.deepEqual(order, ['inner', 'succeeded', 'succeeded']);
});
