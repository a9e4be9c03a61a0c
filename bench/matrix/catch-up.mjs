import assert from 'node:assert/strict';
import { catchUp, sleepingSite } from '../harness/catch-up.mjs';
import { DAY, MINUTE, quietJobs, someMinute } from '../harness/inputs.mjs';
import { perCall, timed } from '../harness/measure.mjs';
import { STORES } from '../harness/servers.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'Matrix: catch-up and history';
export const method =
  'One job that is owed many slots, many jobs that are owed one each, and then their history.';

async function manySlots(slots, store) {
  const from = someMinute();
  const site = await sleepingSite(from, 1, store);
  const { ms } = await catchUp(site, from + MINUTE, from + slots * MINUTE);
  return { "`catchUp: 'all'`, per slot": ms / slots };
}

async function manyJobs(count, store) {
  let now = someMinute();
  let runs = 0;
  const handlers = { noop: () => void runs++ };
  const cron = openCron({ store, handlers, jobs: quietJobs(count), now: () => now });
  await cron.ready();
  now += 8 * DAY;
  const ms = await timed(() => cron.runDue());
  assert.equal(runs, count);
  const page = (query, length) => async () => assert.equal((await cron.runs(query)).length, length);
  const history = await perCall(5, {
    'History: newest 20, per call': page({ limit: 20 }, 20),
    'History: of one job, per call': page({ jobId: 'job0' }, 1),
    'History: failures, per call': page({ status: 'failed', limit: 20 }, 0),
  });
  const whole = await timed(page({ limit: count }, count));
  await cron.close();
  return {
    "`catchUp: 'once'`, per job": ms / count,
    ...history,
    'History: all, per run': whole / count,
  };
}

export const features = [
  { usual: 30, of: 'slots', stores: STORES, measure: manySlots },
  { usual: 20, of: 'jobs', stores: STORES, measure: manyJobs },
];
