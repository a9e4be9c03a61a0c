import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { Site } from '../../src/runtime/site.ts';
import { memoryStore } from '../../src/tools.ts';
import { intercepted } from '../model/watched-store.mjs';
import {
  at,
  DAY,
  eventually,
  HOUR,
  MINUTE,
  notingJob,
  scratchSite,
  statuses,
} from '../support/site.mjs';

/** A store whose connecting and operations all fail while `isDown` is set. */
function unreliableStore() {
  const refuse = () => Promise.reject(new Error('no route to postgres://app:hunter22@db'));
  const inner = intercepted(memoryStore(), (_, __, call) => (store.isDown ? refuse() : call()));
  const store = {
    isDown: false,
    connect: (member) => (store.isDown ? refuse() : inner.connect(member)),
  };
  return store;
}

for (const isOpen of [false, true]) {
  test(`a visit that finds the store down ${isOpen ? 'later' : 'at the start'} is made up for`, async (t) => {
    const site = scratchSite(t);
    const store = unreliableStore();
    const job = notingJob('tidy', '@hourly');
    const first = site.start({ store, jobs: [job] });
    await first.ready();
    if (!isOpen) await first.close();
    const cron = isOpen ? first : site.start({ store, jobs: [job] });

    site.now = at('13:01');
    store.isDown = true;
    await cron.gate.trigger('visit');
    store.isDown = false;
    const [run] = await eventually(() => job.run.slots.length > 0 && cron.runs(), 'a run', 5000);
    assert.deepEqual([job.run.slots, run.trigger], [['13:00'], 'visit']);
  });
}

test('a trigger never rejects, though it meets a timer that cannot open the store', async (t) => {
  const site = scratchSite(t);
  const handlers = { later() {} };
  const first = site.start({ handlers });
  await first.enqueue({ handler: 'later', runAt: new Date(site.now + 100) });
  await first.runDue();
  await first.close();

  const cron = site.start({ handlers });
  await cron.gate.trigger('visit');
  // Only the timer of the delayed task opens the store, since the idle cache answers visits.
  const overlapping = [];
  const open = t.mock.method(Site, 'open', async () => {
    overlapping.push(Promise.allSettled([cron.gate.trigger('visit')]));
    await setImmediate();
    throw new Error('too many open files');
  });
  site.now += 100;
  const [{ status }] = await eventually(() => overlapping[0]);
  assert.equal(status, 'fulfilled');

  open.mock.restore();
  await cron.runDue();
  assert.deepEqual(await statuses(cron), ['succeeded']);
});

describe('with alerts', () => {
  function alertedSite(t) {
    const site = scratchSite(t);
    const temporary = join(site.folder, 'tmp');
    mkdirSync(temporary);
    const { TMPDIR = tmpdir() } = process.env;
    process.env.TMPDIR = temporary;
    site.cleanups.push(() => Object.assign(process.env, { TMPDIR }));
    const store = unreliableStore();
    const alerts = [];
    const handler = ({ args }) => void alerts.push(args);
    const start = (more) =>
      site.start({ store, jobs: [notingJob('tidy', '@yearly')], alerts: { handler }, ...more });
    /** Visits each cron, and again a minute later. Gives the states of the alerts. */
    const aMinuteOf = async (...crons) => {
      await Promise.all(crons.map((cron) => cron.runDue()));
      site.now += MINUTE;
      await Promise.all(crons.map((cron) => cron.runDue()));
      return alerts.splice(0).map(({ state }) => state);
    };
    return { site, temporary, store, alerts, start, aMinuteOf };
  }

  for (const isOpen of [false, true]) {
    test(`a store that is down ${isOpen ? 'later' : 'at the start'} is told of after a minute`, async (t) => {
      const { site, store, alerts, start } = alertedSite(t);
      const cron = start();
      if (isOpen) await cron.runDue();
      store.isDown = true;
      await cron.runDue();
      await site.runAt(site.now + MINUTE - 1, cron);
      assert.deepEqual(alerts, []);
      await site.runAt(site.now + 1, cron);
      const [{ state, problem, text }, ...others] = alerts;
      assert.deepEqual([state, problem.kind, others], ['began', 'store', []]);
      assert.match(text, /^\[site\] .*The store cannot be used: no route/);
      assert.doesNotMatch(JSON.stringify(alerts), /hunter22/);
    });
  }

  test('a short outage is not told of', async (t) => {
    const { store, start, aMinuteOf } = alertedSite(t);
    const cron = start();
    store.isDown = true;
    await cron.runDue();
    store.isDown = false;
    assert.deepEqual(await aMinuteOf(cron), []);
  });

  test('processes tell of it once a day between them, and a later one tells of its end', async (t) => {
    const { site, temporary, store, start, aMinuteOf } = alertedSite(t);
    store.isDown = true;
    assert.deepEqual(await aMinuteOf(start(), start(), start()), ['began']);
    assert.deepEqual(await aMinuteOf(start()), []);
    site.now += DAY;
    assert.deepEqual(await aMinuteOf(start(), start()), ['began']);

    store.isDown = false;
    const [one, other] = [start(), start()];
    assert.deepEqual(await aMinuteOf(one, other), [], 'it may be back in a moment');
    site.now += HOUR;
    assert.deepEqual(await aMinuteOf(one, other), ['ended']);
    assert.deepEqual(readdirSync(temporary), []);
  });

  test('with no temporary folder to write to, a process still tells of it once', async (t) => {
    const { temporary, store, start, aMinuteOf } = alertedSite(t);
    rmdirSync(temporary);
    store.isDown = true;
    const cron = start();
    assert.deepEqual([await aMinuteOf(cron), await aMinuteOf(cron)], [['began'], []]);
  });

  test('an alert that no channel took is sent again', async (t) => {
    const { store, start, aMinuteOf } = alertedSite(t);
    const handler = t.mock.fn(() => {});
    handler.mock.mockImplementationOnce(() => assert.fail('not now'));
    const cron = start({ alerts: { handler } });
    store.isDown = true;
    for (let minutes = 0; minutes < 4; minutes++) await aMinuteOf(cron);
    assert.equal(handler.mock.callCount(), 2);
  });
});
