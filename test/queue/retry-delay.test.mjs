import assert from 'node:assert/strict';
import { test } from 'node:test';
import { hhmm, MINUTE, scratchSite } from '../support/site.mjs';

test("a document's retry-delay is fixed, while that of enqueue doubles, spilled or not", async (t) => {
  const site = scratchSite(t, '12:00');
  const queue = { pickupDir: 'pickup', sizeLimit: 1 };
  const producer = site.start({ execute: false, queue });
  for (const id of ['queued', 'spilled'])
    await producer.enqueue({ id, handler: 'fail', retries: 3 });
  assert.equal((await producer.status()).tasks.spilled, 1);
  await producer.close();
  site.write(
    'pickup/job.xml',
    `<job><id>document</id><handler>fail</handler>
      <retry-count>3</retry-count><retry-delay>60</retry-delay></job>`,
  );

  const tried = { queued: [], spilled: [], document: [] };
  const fail = ({ id }) => {
    tried[id].push(hhmm(site.now));
    throw new Error('again');
  };
  const cron = site.start({ handlers: { fail }, queue: { ...queue, sizeLimit: 10 } });
  for (let minutes = 0; minutes < 9; minutes++, site.now += MINUTE) await cron.runDue();
  const doubling = ['12:00', '12:01', '12:03', '12:07'];
  const fixed = ['12:00', '12:01', '12:02', '12:03'];
  assert.deepEqual(tried, { queued: doubling, spilled: doubling, document: fixed });
});
