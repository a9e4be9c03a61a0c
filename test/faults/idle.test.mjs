import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryStore } from '../../src/tools.ts';
import { settled } from '../model/watchdog.mjs';
import { watched } from '../model/watched-store.mjs';
import { latch, scratchSite } from '../support/site.mjs';

/** An idle process looks at the store about once a second, and renews its lease. */
const MOST_CALLS_A_SECOND = 15;

const soon = (ms) => new Date(Date.now() + ms);

/** Each leaves work in the store that is due, and that `cron` cannot run. */
const STUCK = {
  'a task for an unknown handler': ({ cron }) => cron.enqueue({ handler: 'typo' }),
  "another process's task for an unknown handler": ({ web }) => web.enqueue({ handler: 'typo' }),
  'a delayed task for an unknown handler': ({ cron }) =>
    cron.enqueue({ handler: 'typo', runAt: soon(50) }),
  'a job for an unknown handler': ({ web }) => web.schedule({ handler: 'typo' }),
  'a task whose group waits for an unknown handler': async ({ cron }) => {
    await cron.enqueue({ handler: 'typo', group: 'g' });
    await cron.enqueue({ handler: 'known', group: 'g' });
  },
  'a task whose group is busy in another process': async ({ t, cron, start }) => {
    const other = start({ handlers: { hold: ({ signal }) => once(signal, 'abort') } });
    t.after(() => other.close({ timeout: 0 }));
    await Promise.all([once(other, 'running'), other.enqueue({ handler: 'hold', group: 'g' })]);
    await cron.enqueue({ handler: 'known', group: 'g' });
  },
};

async function stuckSite(t, mode, leaveWork) {
  const site = scratchSite(t);
  const shared = memoryStore();
  const store = watched(shared);
  const start = (options) => site.start({ store: shared, now: Date.now, ...options });
  const started = { task: latch(), delayed: latch(), retry: latch(), job: latch() };
  const known = ({ args, attempt }) => {
    if (args === 'retry' && attempt === 1) throw new Error('as planned');
    started[args ?? 'job'].resolve(Date.now());
  };
  const cron = start({ store, timer: mode === 'timer', handlers: { known } });
  const web = start({ execute: false });
  await leaveWork({ t, cron, web, start });
  if (mode === 'timer') await cron.runDue();
  else void cron.work();
  return { cron, web, store, started };
}

async function assertIdle({ calls }) {
  await sleep(300);
  const [before, began] = [calls.length, performance.now()];
  await sleep(1500);
  const rate = ((calls.length - before) * 1000) / (performance.now() - began);
  assert.ok(rate < MOST_CALLS_A_SECOND, `${Math.round(rate)} store calls a second`);
}

for (const mode of ['timer', 'work()']) {
  describe(`under ${mode}`, { concurrency: true }, () => {
    for (const [name, leaveWork] of Object.entries(STUCK)) {
      test(`${name} leaves the process idle`, async (t) => {
        const { store } = await settled(stuckSite(t, mode, leaveWork), name);
        await assertIdle(store);
      });
    }

    const unknownTask = STUCK['a task for an unknown handler'];

    test('an unknown task does not hide the work that comes after it', async (t) => {
      const { cron, web, store, started } = await stuckSite(t, mode, unknownTask);
      const runAt = soon(400);
      await web.enqueue({ handler: 'known', args: 'delayed', runAt });
      assert.ok((await settled(started.delayed, 'the delayed task')) >= runAt);
      await web.enqueue({ handler: 'known', args: 'task' });
      await settled(started.task, 'the task');
      await cron.enqueue({ handler: 'known', args: 'retry', retries: 1, retryDelay: 100 });
      await settled(started.retry, 'the retry');
      await web.schedule({ handler: 'known' });
      await settled(started.job, 'the job');
      await assertIdle(store);
    });

    test('a delayed task starts on time behind one that is unknown', async (t) => {
      const { cron } = await stuckSite(t, mode, unknownTask);
      const latenesses = [];
      for (let count = 0; count < 5; count++) {
        const succeeded = once(cron, 'succeeded');
        await cron.enqueue({ handler: 'known', args: 'delayed', runAt: soon(50) });
        const [{ lateness }] = await settled(succeeded, 'the delayed task');
        latenesses.push(lateness);
      }
      // The best of several tells a timer from the regular look, however busy the machine is.
      assert.ok(Math.min(...latenesses.slice(1)) < 400, `late by ${latenesses}`);
    });
  });
}
