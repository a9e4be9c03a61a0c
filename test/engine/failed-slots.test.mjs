import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import {
  slotAfter,
  summarize,
  union,
  withoutSlot,
  withSlot,
} from '../../src/engine/jobs/failed-slots.ts';
import { at, hhmm, MINUTE, scratchSite, statuses } from '../support/site.mjs';

/** An hourly job that has caught up to 17:00, and fails at the times in `broken`. */
async function billing(t, broken, more = {}) {
  const site = scratchSite(t);
  const seen = [];
  const run = (given) => {
    seen.push(given);
    assert.ok(!broken.has(hhmm(given.scheduledAt)), 'no bank');
  };
  const options = { jobs: [{ id: 'bill', schedule: '@hourly', catchUp: 'all', run, ...more }] };
  await site.start(options).runDue();
  await site.runAt('17:00', site.start(options));
  return { site, seen, options, cron: site.start(options) };
}
const slots = (seen) => seen.splice(0).map(({ scheduledAt }) => hhmm(scheduledAt));
const date = (time) => new Date(at(time));

test('slots that failed in a catch-up are kept and reported, through later successes', async (t) => {
  const { site, cron } = await billing(t, new Set(['14:00', '16:00']));
  await site.runAt('23:00', cron);
  const failedSlots = { count: 2, first: date('14:00'), last: date('16:00') };
  assert.deepEqual((await cron.job('bill')).failedSlots, failedSlots);
  await cron.disable('bill');
  const { ok, problems } = await cron.health();
  assert.deepEqual([ok, problems.length, problems[0].jobId], [false, 1, 'bill']);
  assert.match(problems[0].message, /2 failed slots, from 2026-01-05T14:00/);
});

test('retryFailed runs them in order under their own ids, and keeps those that fail again', async (t) => {
  const broken = new Set(['13:00', '14:00', '16:00']);
  const { site, seen, cron } = await billing(t, broken);
  const ids = seen.filter((run) => broken.has(hhmm(run.scheduledAt))).map(({ id }) => id);
  seen.length = 0;
  broken.delete('13:00');
  broken.delete('16:00');
  await cron.retryFailed('bill');
  assert.deepEqual(
    seen.map(({ id }) => id),
    ids,
  );
  assert.deepEqual(slots(seen), ['13:00', '14:00', '16:00']);
  assert.deepEqual((await cron.job('bill')).failedSlots?.first, date('14:00'));
  broken.clear();
  await cron.retryFailed('bill');
  await site.runAt('18:00', cron);
  assert.deepEqual(slots(seen), ['14:00', '18:00']);
  assert.equal((await cron.health()).ok, true);
  await assert.rejects(cron.retryFailed('bill'), { code: 'conflict' });
});

test('a replay that a tool has asked for is run by the site, after a change of schedule', async (t) => {
  const broken = new Set(['14:00', '15:00']);
  const { site, seen, cron } = await billing(t, broken);
  await cron.edit('bill', { schedule: '30 2 * * *' });
  await cron.disable('bill');
  broken.clear();
  seen.length = 0;
  await site.start({ guest: true }).retryFailed('bill', { wait: false });
  assert.deepEqual(seen, []);
  await cron.runDue();
  assert.deepEqual(slots(seen), ['14:00', '15:00']);
});

test('a replayed slot gets its retries, and the slots after it wait', async (t) => {
  const broken = new Set(['13:00', '14:00']);
  const { site, seen, cron } = await billing(t, broken);
  await cron.edit('bill', { retries: 1 });
  seen.length = 0;
  await cron.retryFailed('bill');
  broken.clear();
  await site.runAt(site.now + MINUTE, cron);
  assert.deepEqual(slots(seen), ['13:00', '13:00', '14:00']);
  assert.equal((await cron.job('bill')).failedSlots, null);
});

test('dismissFailed accepts the failures', async (t) => {
  const { cron, options, site } = await billing(t, new Set(['17:00']));
  await cron.dismissFailed('bill');
  const { failedSlots, failure } = await cron.job('bill');
  assert.deepEqual([failedSlots, failure], [null, null]);
  assert.equal((await site.start(options).health()).ok, true);
});

test('previousSuccessAt passes over failed slots, also in a replay', async (t) => {
  const broken = new Set(['14:00', '15:00', '17:00']);
  const { site, seen, cron } = await billing(t, broken);
  const successes = () =>
    seen.splice(0).map((run) => run.previousSuccessAt && hhmm(run.previousSuccessAt));
  assert.deepEqual(successes(), [null, '13:00', '13:00', '13:00', '16:00']);
  broken.clear();
  await cron.retryFailed('bill');
  await site.runAt('18:00', cron);
  assert.deepEqual(successes(), ['13:00', '14:00', '16:00', '17:00']);
});

test('runNow runs a past slot under its own id, and a success clears it', async (t) => {
  const broken = new Set(['14:00']);
  const { site, cron } = await billing(t, broken);
  broken.clear();
  const run = await cron.runNow('bill', { slot: date('14:00') });
  assert.deepEqual(
    [run.id, run.scheduledAt, run.status],
    [`bill@${at('14:00')}`, date('14:00'), 'succeeded'],
  );
  assert.equal((await cron.health()).ok, true);

  site.now = at('18:10');
  const REFUSED = {
    '14:30': /no slot at .*before that is .*14:00/,
    '18:00': /still due/,
    '19:00': /not come/,
  };
  for (const [time, message] of Object.entries(REFUSED)) {
    await assert.rejects(cron.runNow('bill', { slot: date(time) }), { code: 'conflict', message });
  }
  await assert.rejects(cron.runNow('bill', { slot: 'noon' }), /valid Date/);
  await assert.rejects(cron.runNow('bill', { slots: date('14:00') }), /Did you mean "slot"/);
  assert.equal((await statuses(cron)).length, 6);
});

test('a year of failed minutes is one range', () => {
  let failed;
  for (let minute = 0; minute < 525_600; minute++) failed = withSlot(failed, minute * MINUTE);
  assert.deepEqual(failed.ranges, [[0, MINUTE, 525_600]]);
});

test('past its limit, the set still counts every slot', () => {
  let failed;
  for (let n = 1; n <= 5000; n++) failed = withSlot(failed, n * n);
  assert.equal(failed.ranges.length, 1000);
  assert.deepEqual(summarize(failed), { count: 5000, first: 1, last: 25_000_000 });
});

test('a union has each slot of both sets once', () => {
  const setOf = (...list) => list.reduce((failed, slot) => withSlot(failed, slot), undefined);
  const both = union(setOf(1, 2, 3, 9, 10), setOf(9, 12));
  assert.deepEqual(summarize(both), { count: 6, first: 1, last: 12 });
});

test('the set agrees with a plain one', () => {
  const changes = fc.array(fc.tuple(fc.boolean(), fc.integer({ min: 1, max: 30 })), {
    size: 'large',
  });
  const agrees = (list) => {
    const plain = new Set();
    let failed;
    for (const [adds, slot] of list) {
      failed = adds ? withSlot(failed, slot) : withoutSlot(failed, slot);
      plain[adds ? 'add' : 'delete'](slot);
    }
    const listed = [];
    for (let slot = slotAfter(failed, 0); slot < Infinity; slot = slotAfter(failed, slot))
      listed.push(slot);
    assert.deepEqual(
      listed,
      [...plain].sort((a, b) => a - b),
    );
    assert.equal(failed ? summarize(failed).count : 0, plain.size);
  };
  fc.assert(fc.property(changes, agrees), { seed: 1, numRuns: 300 });
});

test('a slot that is run again after a rename has the id that it had before', async (t) => {
  const broken = new Set(['14:00', '18:00']);
  const { site, seen, options, cron } = await billing(t, broken);
  await cron.close();
  const renamed = site.start({ jobs: [{ ...options.jobs[0], id: 'charge', formerly: 'bill' }] });
  await site.runAt('18:00', renamed);
  seen.length = 0;
  broken.clear();
  await renamed.retryFailed('charge');
  await renamed.runNow('charge', { slot: date('15:00') });
  assert.deepEqual(
    seen.map(({ id }) => id),
    [`bill@${at('14:00')}`, `charge@${at('18:00')}`, `bill@${at('15:00')}`],
  );
});

test('retryFailed starts at the oldest slot while a later one that runNow began waits to retry', async (t) => {
  const broken = new Set(['14:00', '16:00']);
  const { site, seen, cron } = await billing(t, broken);
  await cron.edit('bill', { retries: 1, retryDelay: MINUTE });
  await cron.runNow('bill', { slot: date('16:00') });
  seen.length = 0;
  broken.clear();
  await cron.retryFailed('bill');
  await site.runAt('17:05', cron);
  assert.deepEqual(slots(seen), ['16:00', '14:00']);
  assert.equal((await cron.job('bill')).failedSlots, null);
});
