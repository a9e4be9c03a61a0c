import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { settled } from '../model/watchdog.mjs';
import { at, latch, scratchSite, statuses } from '../support/site.mjs';

const PATIENCE_MS = 10_000;

/** Each gives the options of a site that makes `call` from its handler `first`, or from a job. */
const CALLERS = {
  'a task': (call) => ({ handlers: { first: call } }),
  'a task that has awaited a timer': (call) => ({ handlers: { first: () => sleep(5).then(call) } }),
  'a task with the only permit': (call) => ({ concurrency: 1, handlers: { first: call } }),
  'a job': (call) => ({ jobs: [{ id: 'job', schedule: '@hourly', run: call }] }),
  'two jobs at once': (call) => {
    const both = latch();
    let started = 0;
    const run = () => {
      if (++started === 2) both.resolve();
      return both.then(call);
    };
    return { jobs: ['a', 'b'].map((id) => ({ id, schedule: '@hourly', run })) };
  },
  'a task that a handler waits for': (call, cron) => ({
    handlers: { first: () => cron().enqueue({ handler: 'inner', wait: true }), inner: call },
  }),
  'a job that a handler waits for': (call, cron) => ({
    jobs: [{ id: 'inner', schedule: '@yearly', run: call }],
    handlers: { first: () => cron().runNow('inner', { wait: true }) },
  }),
};

for (const method of ['close', 'runDue']) {
  describe(`${method}() works when it is awaited by`, { concurrency: true }, () => {
    for (const [caller, optionsWith] of Object.entries(CALLERS)) {
      test(caller, async (t) => {
        const site = scratchSite(t);
        const returned = latch();
        const call = () => cron[method]().finally(returned.resolve);
        const options = optionsWith(call, () => cron);
        const cron = site.start(options);
        await cron.ready();
        site.now = at('13:00');
        if (options.handlers) await cron.enqueue({ handler: 'first' });
        else void cron.runDue();

        await settled(returned, `${method}()`, PATIENCE_MS);
        await settled(cron.close(), 'close() from outside', PATIENCE_MS);
        const recorded = await statuses(site.start({ ...options, execute: false }));
        assert.deepEqual(new Set(recorded), new Set(['succeeded']));
      });
    }

    for (const event of ['running', 'succeeded', 'enqueued']) {
      test(`a listener of ${event}`, async (t) => {
        const cron = scratchSite(t).start({ handlers: { first: () => sleep(5) } });
        const called = latch();
        cron.once(event, () => called.resolve(cron[method]()));
        await cron.enqueue({ handler: 'first' });
        await settled(called, `${method}()`, PATIENCE_MS);
      });
    }
  });

  test(`${method}() from outside still waits for a handler`, async (t) => {
    const order = [];
    const slow = () => sleep(50).then(() => order.push('handler'));
    const cron = scratchSite(t).start({ handlers: { slow } });
    await Promise.all([once(cron, 'running'), cron.enqueue({ handler: 'slow' })]);
    await cron[method]();
    assert.deepEqual(order, ['handler']);
  });
}

test('a handler that calls close() without awaiting it finishes, and closes the cron', async (t) => {
  const site = scratchSite(t);
  const last = () => {
    void cron.close();
    return sleep(20);
  };
  const cron = site.start({ handlers: { last } });
  await cron.enqueue({ handler: 'last' });
  await settled(cron.work(), 'work()', PATIENCE_MS);
  assert.deepEqual(await statuses(site.start()), ['succeeded']);
  await assert.rejects(cron.enqueue({ handler: 'last' }), { code: 'closed' });
});

test('a task that waits for its own id is refused', async (t) => {
  const outcome = latch();
  const self = ({ id }) =>
    cron.enqueue({ id, handler: 'self', wait: true }).then(outcome.resolve, outcome.resolve);
  const cron = scratchSite(t).start({ handlers: { self } });
  await cron.enqueue({ handler: 'self' });
  assert.equal((await settled(outcome, 'the wait', PATIENCE_MS)).code, 'conflict');
});
