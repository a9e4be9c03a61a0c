import assert from 'node:assert/strict';
import { list, payload } from '../harness/inputs.mjs';
import { inFlight, perCall, timed } from '../harness/measure.mjs';
import { STORES } from '../harness/servers.mjs';
import { scratch } from '../harness/settings.mjs';
import { addTask, openCron } from '../harness/site.mjs';

export const title = 'Matrix: bulk calls, limits, debounce and keys';
export const method =
  'A mailing is added in one call, fails under limits that never bind, is retried and is then ' +
  'cancelled. Debounced tasks and keys are added 100 at a time, each of them twice.';

async function measure(count, store) {
  const site = {
    root: scratch(),
    store,
    handlers: { noop: () => Promise.reject(new Error('no such mailbox')) },
    limits: { noop: { rate: '100000/1h', concurrency: 100 } },
    logger: { warn() {}, error() {} },
  };
  const owner = openCron({ ...site, execute: false });
  const worker = openCron({ ...site, concurrency: 10 });
  await Promise.all([owner.ready(), worker.ready()]);
  const costs = {};
  const time = async (name, work, expected) => {
    costs[name] = (await timed(async () => assert.equal(await work(), expected, name))) / count;
  };

  const mails = list(count, (n) => ({ id: `mail${n}`, handler: 'noop', args: payload() }));
  await time('`enqueueMany`, per task', async () => (await owner.enqueueMany(mails)).length, count);
  await time('Failing under limits, per task', () => worker.runDue());
  await worker.close();
  const failed = { state: 'failed', handler: 'noop' };
  const calls = await perCall(9, {
    '`task`, per call': async (n) => assert.ok((await owner.task(`mail${n}`)).error),
    '`tasks` by a filter, per call': async () =>
      assert.equal((await owner.tasks({ ...failed, limit: 20 })).length, 20),
    '`countTasks`, per call': async () => assert.equal(await owner.countTasks(failed), count),
    '`queue`, per call': async () => assert.equal((await owner.queue())[0].failed, count),
    '`health`, per call': async () => assert.equal((await owner.health()).ok, false),
  });
  await time('`retryTasks`, per task', () => owner.retryTasks({ handler: 'noop' }), count);
  await time('`cancelTasks`, per task', () => owner.cancelTasks({ handler: 'noop' }), count);

  const twice = (work) => async () => {
    let firsts = 0;
    await inFlight(100, 2 * count, async (n) => {
      if (await work(`key${n % count}`)) firsts++;
    });
    return firsts;
  };
  const debounce = async (id) => (await addTask(owner, { id, debounce: '1h' })).added;
  await time('Debouncing, per id', twice(debounce), count);
  await time(
    '`claimKey`, per key',
    twice((key) => owner.claimKey(key)),
    count,
  );
  await owner.close();
  return { ...costs, ...calls };
}

export const features = [{ usual: 30, of: 'tasks', stores: STORES, measure }];
