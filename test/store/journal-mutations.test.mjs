import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { notingJob, scratchSite } from '../support/site.mjs';

const place = fc.double({ min: 0, max: 1, noNaN: true });
const mutation = fc.record({
  from: place,
  cut: fc.oneof(fc.nat(3), fc.nat(400), fc.constant(Infinity)),
  /** Bytes, or a stretch of the journal itself. */
  put: fc.oneof(
    fc.uint8Array({ maxLength: 20 }),
    fc.constant([10]),
    fc.tuple(place, fc.nat(900)).map(([at, length]) => ({ at, length })),
  ),
});

function mutate(bytes, { from, cut, put }) {
  const start = Math.floor(from * bytes.length);
  const copied = Math.floor(put.at * bytes.length);
  const insert =
    typeof put.at === 'number' ? bytes.subarray(copied, copied + put.length) : Buffer.from(put);
  return Buffer.concat([bytes.subarray(0, start), insert, bytes.subarray(start + cut)]);
}

test('whatever is done to a journal, the site opens it and works on', async (t) => {
  const site = scratchSite(t);
  const handlers = { mail: ({ args }) => assert.ok(args) };
  const first = site.start({ handlers, jobs: [notingJob('a', '@hourly', { catchUp: 'all' })] });
  await first.edit('a', { retries: 1 });
  for (const args of [1, 0, 1]) await first.enqueue({ handler: 'mail', args, group: 'g' });
  await site.runAt('15:00', first);
  await first.enqueue({ handler: 'unknown' });
  await first.close();
  const journal = readFileSync(join(site.stateDir, 'journal-1.log'));

  let copies = 0;
  const opens = async (mutations) => {
    const stateDir = join(site.folder, `copy-${copies++}`);
    mkdirSync(stateDir);
    writeFileSync(join(stateDir, 'journal-1.log'), mutations.reduce(mutate, journal));
    const job = notingJob('a', '@hourly', { catchUp: 'all' });
    const cron = site.start({ stateDir, handlers, jobs: [job] });
    await site.runAt('15:00', cron);
    await site.runAt('16:00', cron);
    assert.equal(job.run.slots.at(-1), '16:00');
    assert.equal(
      (await cron.enqueue({ handler: 'mail', args: 1, group: 'g', wait: true })).status,
      'succeeded',
    );
    for (const { kind, file } of (await cron.health()).problems) {
      if (kind === 'store') assert.match(file, /damaged-1-\w+\.log$/);
    }
    await cron.close();
  };
  await fc.assert(fc.asyncProperty(fc.array(mutation, { minLength: 1, maxLength: 4 }), opens), {
    seed: 20270102,
    numRuns: 150,
    timeout: 10_000,
  });
});
