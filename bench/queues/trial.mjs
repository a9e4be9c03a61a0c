// The same work for every queue. Each of the other files gives add, addMany, left and work.
import assert from 'node:assert/strict';
import { list, payload } from '../harness/inputs.mjs';
import { inFlight, timed, until } from '../harness/measure.mjs';
import { refreshStatistics } from '../harness/postgres.mjs';
import { size } from '../harness/settings.mjs';

const PHASE_MS = size(500, 30);
const PILOT = size(300, 50);
const MOST = size(30_000, 500);

const openQueue = async (settings) => (await import(`./${settings.queue}.mjs`)).open(settings);

async function addInCalls(queue, all, perCall) {
  for (let at = 0; at < all.length; at += perCall) await queue.addMany(all.slice(at, at + perCall));
}

async function drainRate(queue, settings, concurrency, count) {
  const all = list(count, payload);
  await addInCalls(queue, all, 1000);
  await refreshStatistics(settings.store);
  let owed = all.reduce((sum, { user }) => sum + user, 0);
  let handled = 0;
  let began;
  let stop;
  await new Promise((allHandled) => {
    stop = queue.work(concurrency, ({ user }) => {
      // The clock starts here, so that no worker's start-up counts.
      began ??= performance.now();
      owed -= user;
      if (++handled === count) allHandled();
    });
  });
  await until(async () => (await queue.left()) === 0);
  const ms = performance.now() - began;
  await (await stop)();
  assert.deepEqual({ handled, owed }, { handled: count, owed: 0 });
  return (count / ms) * 1000;
}

async function enqueueRate(queue, width, perCall, add) {
  const before = await queue.left();
  let added = 0;
  const lanes = (ms) => {
    const end = performance.now() + ms;
    return inFlight(width, width, async () => {
      while (performance.now() < end) {
        await add();
        added += perCall;
      }
    });
  };
  await lanes(PHASE_MS / 4);
  const warm = added;
  const ms = await timed(() => lanes(PHASE_MS));
  assert.equal(await queue.left(), before + added);
  return ((added - warm) / ms) * 1000;
}

/** Shorter drains warm the queue and size the one that counts. */
async function warmDrainRate(queue, settings, concurrency) {
  let rate = 0;
  for (let pass = 0; pass < 3; pass++) {
    const count = Math.round(Math.min(MOST, (rate * PHASE_MS) / 1000));
    rate = await drainRate(queue, settings, concurrency, Math.max(PILOT, count));
  }
  return rate;
}

/** Tasks a second, with 10 at once. */
export const drainTrial = async (settings) =>
  warmDrainRate(await openQueue(settings), settings, 10);

/** Tasks a second, when `tasks` of them are added in one call, or in calls of `perCall`. */
export async function bulkTrial(settings) {
  const { tasks, perCall = tasks } = settings;
  const queue = await openQueue(settings);
  const [warmUp, all] = [list(tasks / 20, payload), list(tasks, payload)];
  await addInCalls(queue, warmUp, perCall);
  const ms = await timed(() => addInCalls(queue, all, perCall));
  assert.equal(await queue.left(), warmUp.length + tasks);
  return (tasks / ms) * 1000;
}

/** Tasks a second, for each kind of work. */
export async function trial(settings) {
  const queue = await openQueue(settings);
  const rates = {};
  for (const concurrency of settings.wide ? [10, 500, 1] : [10, 1]) {
    rates[`drain${concurrency}`] = await warmDrainRate(queue, settings, concurrency);
  }
  if (settings.drainOnly) return rates;
  rates.serial = await enqueueRate(queue, 1, 1, () => queue.add(payload()));
  rates.parallel = await enqueueRate(queue, 100, 1, () => queue.add(payload()));
  rates.bulk = await enqueueRate(queue, 1, 100, () => queue.addMany(list(100, payload)));
  return rates;
}
