import assert from 'node:assert/strict';
import pg from 'pg';
import { inChild, openChild } from '../harness/child.mjs';
import { frameworks } from '../harness/frameworks.mjs';
import { list, quietJobs } from '../harness/inputs.mjs';
import { load } from '../harness/load.mjs';
import { alternate, each, timed } from '../harness/measure.mjs';
import { atLeast, atMost, count } from '../harness/report.mjs';
import { dropStore, newStore, query } from '../harness/servers.mjs';
import { size } from '../harness/settings.mjs';
import { openCron, waitingTasks } from '../harness/site.mjs';

export const title = 'The PostgreSQL store at scale';
export const method =
  'Workers run 10 no-op tasks at once, on tables that have just been vacuumed and analysed, and after one drain to warm up. ' +
  'The idle process serves requests all the time.';

const [SHORT, LONG] = size([10_000, 1_000_000], [500, 2000]);
const CLAIMS = size(4000, 200);
const SHARED = size(40_000, 500);
let cron;
let handled = 0;

/** Microseconds a task, over the second half of the claims. */
export async function claim(store) {
  let began;
  let ms;
  const noop = () => {
    if (++handled === CLAIMS / 2) began = performance.now();
    if (handled !== CLAIMS) return;
    ms = performance.now() - began;
    void cron.close();
  };
  cron = openCron({ store, concurrency: 10, handlers: { noop } });
  await cron.work();
  assert.ok(handled >= CLAIMS);
  return { handled, us: (ms * 1000) / (CLAIMS / 2) };
}

export async function prepare(store) {
  cron = openCron({ store, concurrency: 10, handlers: { noop: () => void handled++ } });
  await cron.ready();
}

export const drain = () => cron.runDue().then(() => handled);
export const waiting = () => waitingTasks(cron);

async function fill(store, tasks) {
  await inChild(
    new URL('../harness/site.mjs', import.meta.url).href,
    'fillQueue',
    { store },
    tasks,
  );
  await query(store, 'vacuum analyze');
}

async function drainWith(processes) {
  const store = await newStore('postgres');
  await fill(store, SHARED);
  const workers = list(processes, () => openChild(import.meta.url));
  const all = (...call) => Promise.all(workers.map((worker) => worker.call(...call)));
  await all('prepare', store);
  // Each process compiles its own code, which is a cost of starting and not of draining.
  const warm = (await all('drain')).reduce((sum, each) => sum + each);
  await fill(store, SHARED);
  let total;
  const ms = await timed(async () => {
    total = (await all('drain')).reduce((sum, each) => sum + each);
  });
  assert.deepEqual([total, await workers[0].call('waiting')], [warm + SHARED, 0]);
  await Promise.all(workers.map((worker) => worker.stop()));
  await dropStore(store);
  return (SHARED / ms) * 1000;
}

export async function idleQueries(store) {
  cron = openCron({ store, jobs: quietJobs(20) });
  await cron.runDue();
  const port = await frameworks.Express(cron);
  let queries = 0;
  const { query: send } = pg.Client.prototype;
  pg.Client.prototype.query = function (...args) {
    queries++;
    return send.apply(this, args);
  };
  const ms = await timed(() => load(port, 1, size(10_000, 2600)));
  assert.ok(queries > 0);
  return (queries / ms) * 1000;
}

export async function* rows() {
  const here = (...call) => inChild(import.meta.url, ...call);
  const queries = await here('idleQueries', await newStore('postgres'));
  yield {
    work: 'An idle process',
    unit: 'queries/s',
    ours: [queries],
    against: 'the limit',
    theirs: [1],
    goal: atMost(1),
  };

  const rates = await alternate(3, each([2, 8], drainWith));
  yield {
    work: 'Drain with 8 processes',
    unit: 'tasks/s',
    ours: rates[8],
    against: '2 processes',
    theirs: rates[2],
    goal: atLeast(1),
  };

  const stores = { [SHORT]: await newStore('postgres'), [LONG]: await newStore('postgres') };
  const missing = { [SHORT]: SHORT, [LONG]: LONG };
  const costs = await alternate(
    5,
    each([SHORT, LONG], async (tasks) => {
      await fill(stores[tasks], missing[tasks]);
      const claims = await here('claim', stores[tasks]);
      missing[tasks] = claims.handled;
      return claims.us;
    }),
  );
  yield {
    work: `Claim and finish, ${count(LONG)} waiting`,
    unit: 'µs',
    ours: costs[LONG],
    against: `${count(SHORT)} waiting`,
    theirs: costs[SHORT],
    goal: atMost(1.5),
  };
}
