import assert from 'node:assert/strict';
import { between, DAY } from '../harness/inputs.mjs';
import { inFlight, perCall, timed } from '../harness/measure.mjs';
import { STORES } from '../harness/servers.mjs';
import { scratch } from '../harness/settings.mjs';
import { addTask, openCron, waitingTasks } from '../harness/site.mjs';

export const title = 'Matrix: the queue';
export const method =
  'Tasks are added 100 at a time and drained 10 at once. Then as many wait for tomorrow while ' +
  'single calls are timed. The tables of a SQL store are as a site would have them: not analysed.';

const SHAPES = {
  'mixed priorities': () => ({ priority: between(1, 4) }),
  '10 groups': () => ({ group: `group${between(1, 10)}` }),
  'groups of two': (index) => ({ group: `pair${index >> 1}` }),
};

async function measure(count, store) {
  let handled = 0;
  const site = { root: scratch(), store, handlers: { noop: () => void handled++ } };
  const producer = openCron({ ...site, execute: false });
  await producer.ready();
  const add = (shape) => timed(() => inFlight(100, count, (n) => addTask(producer, shape(n))));
  const costs = {};
  for (const [name, shape] of Object.entries(SHAPES)) {
    costs[`Enqueue ${name}, per task`] = (await add(shape)) / count;
    const worker = openCron({ ...site, concurrency: 10 });
    await worker.ready();
    costs[`Drain ${name}, per task`] = (await timed(() => worker.runDue())) / count;
    assert.deepEqual([handled, await waitingTasks(worker)], [count, 0]);
    handled = 0;
    await worker.close();
  }
  const runAt = new Date(Date.now() + DAY);
  await add((index) => ({ id: `late${index}`, runAt }));
  const cron = openCron(site);
  const calls = await perCall(9, {
    '`enqueue({ wait })`, per call': async () =>
      assert.equal((await addTask(cron, { wait: true })).status, 'succeeded'),
    'A duplicate id, per call': (n) => addTask(cron, { id: `late${n}`, runAt }),
    '`tasks({ limit })`, per call': async () =>
      assert.equal((await cron.tasks({ limit: 20 })).length, 20),
    '`status`, per call': async () => assert.equal(await waitingTasks(cron), count),
    '`cancelTask`, per call': (n) => cron.cancelTask(`late${count - 1 - n}`),
    '`retryTask`, per call': (n) => producer.retryTask(`late${n}`),
  });
  await cron.runDue();
  assert.equal(await waitingTasks(cron), count - 18);
  await Promise.all([cron.close(), producer.close()]);
  return { ...costs, ...calls };
}

export const features = [{ usual: 30, of: 'tasks', stores: STORES, measure }];
