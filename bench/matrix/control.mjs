import assert from 'node:assert/strict';
import { quietExpressions, quietJobs } from '../harness/inputs.mjs';
import { perCall } from '../harness/measure.mjs';
import { STORES } from '../harness/servers.mjs';
import { openCron } from '../harness/site.mjs';

export const title = 'Matrix: control methods';
export const method = 'Each method, on a site with more and more jobs.';

const CALLS = 9;

async function measure(count, store) {
  const cron = openCron({ store, jobs: quietJobs(count) });
  await cron.runDue();
  const [schedule] = quietExpressions(1);
  const firstJobs = () => Promise.all(Array.from({ length: CALLS }, (_, n) => cron.job(`job${n}`)));
  const costs = {};
  /** Times the calls, and then checks what they did to each job. */
  const time = async (method, call, done = () => true) => {
    Object.assign(
      costs,
      await perCall(CALLS, { [`\`${method}\`, per call`]: (n) => call(`job${n}`) }),
    );
    assert.ok((await firstJobs()).every(done), method);
  };
  const counted = (jobs) => async () => assert.equal((await cron.status()).jobs, jobs);
  await time('job', (id) => cron.job(id));
  await time('jobs({ limit })', async () =>
    assert.equal((await cron.jobs({ limit: 20 })).length, 20),
  );
  await time(
    'disable',
    (id) => cron.disable(id),
    (job) => !job.enabled,
  );
  await time(
    'enable',
    (id) => cron.enable(id),
    (job) => job.enabled,
  );
  await time(
    'edit',
    (id) => cron.edit(id, { schedule }),
    (job) => job.schedule === schedule,
  );
  await time(
    'reset',
    (id) => cron.reset(id),
    (job) => job.declared === null,
  );
  await time(
    'runNow',
    (id) => cron.runNow(id),
    (job) => job.lastRun.status === 'succeeded',
  );
  await time('schedule', (id) => cron.schedule({ id: `new-${id}`, schedule, handler: 'noop' }));
  await time('status', counted(count + CALLS));
  await time('remove', (id) => cron.remove(`new-${id}`));
  await counted(count)();
  await time('pause, resume', () => cron.pause().then(() => cron.resume()));
  await time('runDue', () => cron.runDue());
  const overAll = await perCall(3, {
    '`jobs`, per job': async () => assert.equal((await cron.jobs()).length, count),
    '`health`, per job': async () => assert.ok((await cron.health()).ok),
  });
  for (const [work, ms] of Object.entries(overAll)) costs[work] = ms / count;
  await cron.close();
  return costs;
}

export const features = [{ usual: 50, of: 'jobs', stores: STORES, measure }];
