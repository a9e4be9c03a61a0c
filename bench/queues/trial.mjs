// The same work for every queue. Each of the other files gives add, addMany, left and work.
import assert from 'node:assert/strict';
import pg from 'pg';
import { list, payload } from '../harness/inputs.mjs';
import { inFlight, timed, until } from '../harness/measure.mjs';
import { size } from '../harness/settings.mjs';

const PHASE_MS = size(500, 30);
const PILOT = size(300, 50);
const MOST = size(30_000, 500);

/** PostgreSQL plans badly for a table that has just been filled, whoever filled it. */
async function refreshStatistics({ store }) {
  if (store?.kind !== 'postgres') return;
  const client = new pg.Client(store.address);
  await client.connect();
  await client.query('vacuum analyze');
  await client.end();
}

async function drainRate(queue, settings, concurrency, count) {
  const all = list(count, payload);
  for (let at = 0; at < count; at += 1000) await queue.addMany(all.slice(at, at + 1000));
  await refreshStatistics(settings);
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

/** Tasks a second. Shorter drains warm each queue and size the one that counts. */
export async function trial(settings) {
  const queue = await (await import(`./${settings.queue}.mjs`)).open(settings);
  const rates = {};
  for (const concurrency of settings.wide ? [10, 500, 1] : [10, 1]) {
    let count = PILOT;
    for (let pass = 0; pass < 3; pass++) {
      const rate = await drainRate(queue, settings, concurrency, count);
      rates[`drain${concurrency}`] = rate;
      const next = Math.round(Math.min(MOST, (rate * PHASE_MS) / 1000));
      count = Math.max(PILOT, next);
    }
  }
  if (settings.drainOnly) return rates;
  rates.serial = await enqueueRate(queue, 1, 1, () => queue.add(payload()));
  rates.parallel = await enqueueRate(queue, 100, 1, () => queue.add(payload()));
  rates.bulk = await enqueueRate(queue, 1, 100, () => queue.addMany(list(100, payload)));
  return rates;
}
