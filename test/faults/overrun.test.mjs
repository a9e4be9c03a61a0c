import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { settled } from '../model/watchdog.mjs';
import { eventually, HOUR, latch, scratchSite } from '../support/site.mjs';

/** Time for a start that must not happen. */
const QUIET_MS = 300;

const TASK = { id: 'x', handler: 'stubborn' };
const JOB = { ...TASK, schedule: '@hourly' };

const allowRefusal = (error) => assert.match(String(error.code), /^(conflict|unknown)$/, error);

/**
 * `begin` starts code that ignores its signal, and `stop` ends its attempt. Then `again` asks for
 * another, which has to wait or be refused until that code has settled.
 */
function neverBesideItself(name, { status, begin, stop }, again) {
  for (const where of ['this', 'another']) {
    test(`${name} in ${where} process`, async (t) => {
      const site = scratchSite(t);
      const [started, released] = [latch(), latch()];
      const events = [];
      const stubborn = async () => {
        if (events.push('start') > 1) return;
        started.resolve();
        await released;
        events.push('settle');
      };
      const cron = site.start({ handlers: { stubborn } });
      const asker = where === 'this' ? cron : site.start({ handlers: { stubborn } });
      const ask = async () => {
        await again(asker, site).catch(allowRefusal);
        void asker.runDue();
      };
      try {
        const stopped = once(cron, status);
        await settled(begin(cron), 'the order');
        await settled(started, 'the first start');
        await stop?.(cron);
        await settled(stopped, status);
        await settled(ask(), name);
        await sleep(QUIET_MS);
      } finally {
        released.resolve();
      }
      await eventually(async () => events.length > 2 || void (await ask()));
      assert.deepEqual(events.slice(0, 3), ['start', 'settle', 'start']);
    });
  }
}

const anHourLater = async (_, site) => {
  site.now += HOUR;
};
const retryTask = (cron) => cron.retryTask('x');
const enqueue = (cron) => cron.enqueue(TASK);
const cancelAndEnqueue = async (cron) => {
  await cron.cancelTask('x').catch(allowRefusal);
  await cron.enqueue(TASK);
};

describe('a task whose code runs on is not started beside itself', { concurrency: true }, () => {
  const timedOut = (retries) => ({
    status: 'timedOut',
    begin: (cron) => cron.enqueue({ ...TASK, timeout: 20, retries }),
  });
  const cancelled = { status: 'cancelled', begin: enqueue, stop: (cron) => cron.cancelTask('x') };

  neverBesideItself('by the retry of a timeout', timedOut(1), anHourLater);
  for (const [after, retries] of [
    ['a timeout with a retry left', 1],
    ['its last timeout', 0],
  ]) {
    neverBesideItself(`by retryTask after ${after}`, timedOut(retries), retryTask);
    neverBesideItself(
      `by cancelTask and its id after ${after}`,
      timedOut(retries),
      cancelAndEnqueue,
    );
  }
  neverBesideItself('by its id after its last timeout', timedOut(0), enqueue);
  neverBesideItself('by its id after it was cancelled', cancelled, enqueue);
});

describe('a job whose code runs on is not started beside itself', { concurrency: true }, () => {
  const begin = (policy) => (cron) =>
    cron.schedule({ ...JOB, ...policy }).then(() => cron.runNow('x', { wait: false }));
  const endings = {
    'a timeout': { status: 'timedOut', begin: begin({ timeout: 20 }) },
    'a timeout with a retry left': {
      status: 'timedOut',
      begin: begin({ timeout: 20, retries: 1 }),
    },
    cancelRun: { status: 'cancelled', begin: begin(), stop: (cron) => cron.cancelRun('x') },
  };
  const replace = async (cron) => {
    await cron.remove('x').catch(allowRefusal);
    await cron.schedule(TASK);
  };

  for (const [after, ending] of Object.entries(endings)) {
    neverBesideItself(`by the clock after ${after}`, ending, anHourLater);
    neverBesideItself(`by runNow after ${after}`, ending, (cron) =>
      cron.runNow('x', { wait: false }),
    );
    neverBesideItself(`by a new job of its id after ${after}`, ending, replace);
  }
});

describe('a task whose code runs on holds its group', { concurrency: true }, () => {
  for (const [status, policy] of Object.entries({ timedOut: { timeout: 20 }, cancelled: {} })) {
    test(`once it is ${status}, and health says so`, async (t) => {
      const [started, released] = [latch(), latch()];
      const events = [];
      const stubborn = async () => {
        started.resolve();
        await released;
        events.push('settle');
      };
      const next = () => void events.push('next');
      const cron = scratchSite(t).start({ handlers: { stubborn, next } });
      const stopped = once(cron, status);
      await cron.enqueue({ ...TASK, ...policy, group: 'g' });
      const waiting = cron.enqueue({ handler: 'next', group: 'g', wait: true });
      await started;
      if (status === 'cancelled') await cron.cancelTask('x');
      await stopped;
      await sleep(QUIET_MS);
      const { problems } = await cron.health();
      released.resolve();
      await settled(waiting, 'the next task');
      assert.deepEqual(events, ['settle', 'next']);
      assert.match(problems.map(({ message }) => message).join(), /Task "x"/);
    });
  }

  test('and so cannot wait for a task of that group', async (t) => {
    const [released, refused] = [latch(), latch()];
    const stubborn = async ({ enqueue }) => {
      await released;
      await enqueue({ handler: 'next', group: 'g', wait: true }).catch(refused.resolve);
    };
    const cron = scratchSite(t).start({ handlers: { stubborn, next() {} } });
    await cron.enqueue({ ...TASK, timeout: 20, group: 'g', wait: true });
    released.resolve();
    assert.equal((await settled(refused, 'the refusal')).name, 'TimeoutError');
    await eventually(async () => (await cron.runs({ status: 'succeeded' })).length === 1);
  });
});
