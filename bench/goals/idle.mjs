import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { inChild } from '../harness/child.mjs';
import { clockOnly } from '../harness/frameworks.mjs';
import { quietJobs } from '../harness/inputs.mjs';
import { alternate, rateOf } from '../harness/measure.mjs';
import { atMost, count } from '../harness/report.mjs';
import { newStore, STORES } from '../harness/servers.mjs';
import { size } from '../harness/settings.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'An idle request';
export const method =
  'One call of the middleware with nothing due, against a middleware of the same shape that ' +
  'only compares `Date.now()`. All are called from one call site, as a framework calls them. ' +
  'The fetch adapter is called as Hono calls it on Node, with no `waitUntil`.';

const BATCH = 20_000;
const response = { writableFinished: true, once() {} };
let passed = 0;
const settled = Promise.resolve();
function next() {
  passed++;
  return settled;
}
const honoContext = { req: { raw: new Request('http://localhost/') }, env: { outgoing: response } };

/** For each adapter: its function, and the arguments that its framework would pass. */
const adapters = {
  express: ({ middleware }, cron) => [middleware(cron), {}, response, next],
  koa: ({ middleware }, cron) => [middleware(cron), { res: response }, next],
  fastify: ({ middleware }, cron) => [middleware(cron), {}, { raw: response }, next],
  fetch: ({ middleware }, cron) => [middleware(cron), honoContext, next],
};

async function nanoseconds(handle, a, b, c) {
  await sleep(1);
  const rate = rateOf(size(15, 2), () => {
    passed = 0;
    for (let call = 0; call < BATCH; call++) handle(a, b, c);
    assert.equal(passed, BATCH);
    return BATCH;
  });
  return 1e9 / rate;
}

export async function trial(store, jobs) {
  const cron = openCron({ store, jobs: quietJobs(jobs) });
  await cron.runDue();
  assert.equal((await cron.status()).jobs, jobs);
  const contenders = {};
  for (const [name, make] of Object.entries(adapters)) {
    const [handle, ...args] = make(await import(`visitcron/${name}`), cron);
    contenders[name] = () => nanoseconds(handle, ...args);
    contenders[`${name} clock`] = () => nanoseconds(clockOnly[name], ...args);
  }
  await alternate(1, contenders);
  const samples = await alternate(9, contenders);
  assert.deepEqual(await cron.runs(), []);
  return samples;
}

export async function* rows() {
  for (const kind of STORES) {
    for (const jobs of [10, size(10_000, 100)]) {
      const samples = await inChild(import.meta.url, 'trial', await newStore(kind), jobs);
      for (const name of Object.keys(adapters)) {
        yield {
          work: `${name}, ${kind} store, ${count(jobs)} jobs`,
          unit: 'ns',
          ours: samples[name],
          against: 'clock only',
          theirs: samples[`${name} clock`],
          goal: atMost(1.2),
        };
      }
    }
  }
}
