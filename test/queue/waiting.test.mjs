import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { settled } from '../model/watchdog.mjs';
import { eventually, latch, scratchSite, statuses } from '../support/site.mjs';

/** Each task with `args` waits for the task that they describe, once `together` have started. */
function relaySite(t, together, options) {
  const allStarted = latch();
  let started = 0;
  const relay = async ({ args, enqueue }) => {
    if (!args) return;
    if (++started === together) allStarted.resolve();
    await allStarted;
    await enqueue({ handler: 'relay', wait: true, ...args });
  };
  return scratchSite(t).start({ handlers: { relay }, ...options });
}

const drained = (cron) =>
  eventually(async () => (await cron.tasks()).every(({ state }) => state === 'failed'));

test("of tasks whose waits would take up their handler's whole limit, the last is refused", async (t) => {
  const cron = relaySite(t, 3, { limits: { relay: { concurrency: 3 } } });
  await cron.enqueueMany([1, 2, 3].map(() => ({ handler: 'relay', args: {} })));
  await drained(cron);
  const [refused, ...others] = await cron.tasks();
  assert.match(refused.error, /concurrency limit/);
  assert.deepEqual(others, []);
});

test("of two tasks that wait for each other's group, the second is refused", async (t) => {
  const cron = relaySite(t, 2);
  await cron.enqueueMany([
    { handler: 'relay', group: 'a', args: { group: 'b' } },
    { handler: 'relay', group: 'b', args: { group: 'a' } },
  ]);
  await drained(cron);
  const [refused, ...others] = await cron.tasks();
  assert.match(refused.error, /group "[ab]" cannot wait/);
  assert.deepEqual(others, []);
});

test('a wait whose task has just ended closes no cycle', async (t) => {
  const handlers = {
    first: ({ enqueue }) => enqueue({ handler: 'second', group: 'b', wait: true }),
    second: ({ enqueue }) => enqueue({ handler: 'third', group: 'b' }),
    third: ({ enqueue }) => enqueue({ handler: 'last', group: 'a', wait: true }),
    last() {},
  };
  const cron = scratchSite(t).start({ handlers });
  await cron.enqueue({ handler: 'first', group: 'a' });
  await eventually(async () => (await statuses(cron)).includes('succeeded'));
  await drained(cron);
  assert.deepEqual(await statuses(cron), Array(4).fill('succeeded'));
});

for (const awaited of ['task', 'job']) {
  test(`a handler that is cancelled stops waiting for a ${awaited}, and frees its group`, async (t) => {
    const nap = ({ sleep }) => sleep('nap', '2d');
    const parent = () =>
      awaited === 'job' ? cron.runNow('nap') : cron.enqueue({ handler: 'nap', wait: true });
    const jobs = [{ id: 'nap', schedule: { at: '2030-01-01T00:00' }, run: nap }];
    const cron = scratchSite(t).start({ handlers: { parent, nap, next() {} }, jobs });
    await cron.enqueue({ handler: 'parent', id: 'parent', group: 'g' });
    await eventually(async () => (await statuses(cron)).includes('suspended'));
    await cron.cancelTask('parent');
    await eventually(async () => (await cron.task('parent')) === null);
    const next = await cron.enqueue({ handler: 'next', group: 'g', wait: true });
    assert.deepEqual([next.status, (await cron.health()).problems], ['succeeded', []]);
  });
}

describe('a wait for a handler that this process lacks', { concurrency: true }, () => {
  const handlers = { resize() {} };
  /** Longer than a handler may be unknown. */
  const LONG_MS = 11_500;

  for (const options of [{}, { execute: false }, { guest: true }]) {
    test(`rejects if no process has it, with ${JSON.stringify(options)}`, async (t) => {
      const site = scratchSite(t);
      await site.start({ handlers }).runDue();
      const cron = site.start(options);
      const waiting = cron.enqueue({ handler: 'resise', id: 'typo', wait: true });
      await assert.rejects(Promise.race([waiting, sleep(20_000, null, { ref: false })]), {
        code: 'unknown',
        message: /handler "resise".*Did you mean "resize"\?.*"typo" stays/,
      });
      assert.equal((await cron.task('typo')).state, 'waiting');
    });
  }

  test('rejects runNow in a process that leaves runs to workers', async (t) => {
    const cron = scratchSite(t).start({ handlers, execute: false });
    await cron.schedule({ id: 'typo', schedule: '@yearly', handler: 'resise' });
    const waiting = Promise.race([cron.runNow('typo'), sleep(20_000, null, { ref: false })]);
    await assert.rejects(waiting, { code: 'unknown', message: /handler "resise".*job "typo"/ });
  });

  for (const guest of [false, true]) {
    test(`outlasts a restart of the ${guest ? 'worker' : 'site'} that has it`, async (t) => {
      const site = scratchSite(t);
      const web = site.start({ handlers: { other() {} } });
      await web.runDue();
      const waiting = web.enqueue({ handler: 'resize', runAt: new Date(site.now + 1), wait: true });
      const first = site.start({ handlers, guest });
      await first.runDue();
      await first.close();
      await Promise.race([waiting, sleep(LONG_MS)]);
      await site.runAt(site.now + 1, site.start({ handlers, guest }));
      assert.equal((await settled(waiting, 'the wait')).status, 'succeeded');
    });
  }
});
