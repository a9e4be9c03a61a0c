import assert from 'node:assert/strict';
import { list, siteWith } from '../harness/inputs.mjs';
import { inFlight, timed } from '../harness/measure.mjs';
import { STORES } from '../harness/servers.mjs';
import { scratch } from '../harness/settings.mjs';
import { addTask, openCron } from '../harness/site.mjs';

export const title = 'Matrix: pickup and spill';
export const method = 'Job documents from a pickup folder, and tasks past a `sizeLimit` of 10.';

const DOCUMENT = (index) => `<job><handler>noop</handler><args>${index}</args></job>`;

/** Runs all that there is, and gives the arguments in the order in which they ran. */
async function drain(site) {
  const ran = [];
  const cron = openCron({
    ...site,
    concurrency: 1,
    handlers: { noop: ({ args }) => ran.push(args) },
  });
  await cron.ready();
  const ms = await timed(() => cron.runDue());
  await cron.close();
  return { ms, ran };
}

async function measure(count, store) {
  const numbers = list(count, (index) => index);
  const pickupDir = siteWith(Object.fromEntries(numbers.map((n) => [`${n}.xml`, DOCUMENT(n)])));
  const root = scratch();
  const pickup = await drain({ root, store, queue: { pickupDir } });
  assert.deepEqual(
    pickup.ran.sort((a, b) => a - b),
    numbers,
  );

  const site = { root, store, queue: { pickupDir, sizeLimit: 10 } };
  const producer = openCron({ ...site, execute: false });
  await producer.ready();
  const spillMs = await timed(() => inFlight(100, count, (args) => addTask(producer, { args })));
  assert.equal((await producer.status()).tasks.spilled, count - 10);
  await producer.close();
  const back = await drain(site);
  assert.deepEqual(back.ran, numbers);
  return {
    'Pick up and run, per document': pickup.ms / count,
    'Spill, per task': spillMs / count,
    'Take back and run, per task': back.ms / count,
  };
}

export const features = [{ usual: 15, of: 'tasks', stores: STORES, measure }];
