import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { spawnSite } from '../support/child.mjs';
import { latch, scratchSite, statuses } from '../support/site.mjs';

const JOB = { id: 'a', schedule: '@hourly', runOnInstall: true };
const withSignals = { skip: process.platform === 'win32' };

test('close waits for the run, claims nothing new, and refuses later calls', async (t) => {
  const site = scratchSite(t);
  const started = latch();
  const run = async () => {
    started.resolve();
    await setTimeout(30);
    await cron.enqueue({ handler: 'later' });
  };
  const cron = site.start({ jobs: [{ ...JOB, run }], handlers: { later() {} } });
  void cron.runDue();
  await started;
  await cron.close();
  await assert.rejects(cron.jobs(), { code: 'closed' });
  await cron.runDue();
  const next = site.start();
  assert.deepEqual([await statuses(next), (await next.tasks()).length], [['succeeded'], 1]);
});

test('a run that outlasts the timeout of close is aborted, and tried again', async (t) => {
  const site = scratchSite(t);
  const started = latch();
  const run = ({ signal, attempt }) =>
    attempt === 1 && (started.resolve() ?? once(signal, 'abort'));
  const cron = site.start({ jobs: [{ ...JOB, run }] });
  void cron.runDue();
  await started;
  await cron.close({ timeout: 10 });
  const next = site.start({ jobs: [{ ...JOB, run }] });
  await next.runDue();
  assert.deepEqual(await statuses(next), ['interrupted', 'succeeded']);
});

test('a finished process ends without close, with a timer, a delayed task and a stuck job', async (t) => {
  const child = spawnSite(
    t,
    scratchSite(t),
    async ({ start, say, data, now }) => {
      const run = () => new Promise(() => say('running'));
      const cron = start({ jobs: [{ ...data, run }], handlers: { run }, timer: true });
      await cron.enqueue({ handler: 'run', runAt: new Date(now + 1000) });
      void cron.gate.trigger('visit');
    },
    JOB,
  );
  assert.deepEqual(
    [await child.ended, child.lines],
    [{ code: 0, signal: null, errors: '' }, ['running']],
  );
});

test('the app keeps its own way of meeting SIGTERM', withSignals, async (t) => {
  const child = spawnSite(
    t,
    scratchSite(t),
    async ({ start, say, data }) => {
      const alive = setInterval(() => {}, 1000);
      process.once('SIGTERM', () => setTimeout(() => say('graceful') ?? clearInterval(alive), 20));
      const signals = () =>
        process
          .eventNames()
          .filter((name) => /^SIG/.test(String(name)))
          .join();
      await start({ jobs: [{ ...data, run() {} }] }).runDue();
      say(`${signals()} ${process.listenerCount('SIGTERM')}`);
    },
    JOB,
  );
  await child.said('SIGTERM 1');
  child.signal('SIGTERM');
  assert.deepEqual([(await child.ended).code, child.lines.at(-1)], [0, 'graceful']);
});

test('SIGTERM still ends an app whose event loop is blocked', withSignals, async (t) => {
  const child = spawnSite(
    t,
    scratchSite(t),
    ({ start, say, data }) => {
      const run = () => {
        for (say('blocked'); ; );
      };
      return start({ jobs: [{ ...data, run }] }).runDue();
    },
    JOB,
  );
  await child.said('blocked');
  child.signal('SIGTERM');
  assert.equal((await child.ended).signal, 'SIGTERM');
});

test("an app with its own listener for Passenger's exit is left to end itself", async (t) => {
  const child = spawnSite(
    t,
    scratchSite(t),
    async ({ start, say, data, require }) => {
      const passenger = new (require('node:events'))();
      globalThis.PhusionPassenger = passenger;
      passenger.once('exit', () =>
        cron.close().then(() => setTimeout(() => say('app') ?? process.exit(7), 50)),
      );
      const run = () =>
        new Promise((end) => passenger.emit('exit') && setTimeout(() => end(say('job')), 20));
      const cron = start({ jobs: [{ ...data, run }] });
      await cron.runDue();
    },
    JOB,
  );
  assert.deepEqual([(await child.ended).code, child.lines], [7, ['job', 'app']]);
});

for (const queue of [undefined, { sizeLimit: 1 }]) {
  test(`close waits for enqueues that are under way${queue ? ', also if they spill' : ''}`, async (t) => {
    const site = scratchSite(t);
    const cron = site.start({ queue, execute: false });
    await cron.ready();
    const ids = ['a', 'b', 'c'];
    const added = Promise.allSettled(ids.map((id) => cron.enqueue({ handler: 'later', id })));
    await cron.close();
    const found = await site.start({ queue, execute: false }).tasks();
    assert.deepEqual(
      [found.map(({ id }) => id), (await added).map(({ status }) => status)],
      [ids, Array(3).fill('fulfilled')],
    );
  });
}
