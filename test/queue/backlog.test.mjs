// What many waiting files cost, counted in the entries that are listed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { memoryStore } from '../../src/tools.ts';
import { scratchSite } from '../support/site.mjs';
import { documentOf, noting, writeSpill } from './support.mjs';

const FILES = 600;
const numbers = Array.from({ length: FILES }, (_, n) => n);
const WRITERS = {
  'spilled tasks': writeSpill,
  documents: (site, n) => site.write(`pickup/${1000 + n}.xml`, documentOf(n)),
};

/** A site whose queue is full until its clock moves on. */
async function backlog(t, write) {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const queue = { sizeLimit: 10, pickupDir: 'pickup', priorityDir: 'priority' };
  const store = memoryStore();
  const start = (more) => site.start({ store, handlers, queue, concurrency: 1, ...more });
  const cron = start();
  const runAt = new Date(site.now + 1);
  for (let n = 0; n < queue.sizeLimit; n++)
    await cron.enqueue({ handler: 'note', args: [], runAt });
  for (const n of numbers) write(site, n);
  await cron.runDue();
  const listed = { entries: 0 };
  const { readdir } = fs.promises;
  t.mock.method(fs.promises, 'readdir', async (...args) => {
    const entries = await readdir(...args);
    listed.entries += entries.length;
    return entries;
  });
  return { site, cron, start, seen, listed };
}

for (const [what, write] of Object.entries(WRITERS)) {
  test(`triggers do not list waiting ${what}, and still see the priority folder`, async (t) => {
    const { site, cron, seen, listed } = await backlog(t, write);
    site.write('priority/a.xml', documentOf('urgent'));
    for (let n = 0; n < 10; n++) await cron.runDue();
    assert.deepEqual(seen, ['urgent']);
    assert.ok(listed.entries > 0 && listed.entries < 30, `${listed.entries} entries`);
  });

  test(`${what} drain in order, and a file that came meanwhile follows`, async (t) => {
    const { site, cron, seen } = await backlog(t, write);
    site.write('pickup/late.xml', documentOf('late'));
    await site.runAt(site.now + 1, cron);
    assert.deepEqual(seen, [...numbers.map(String), 'late']);
  });
}

test('two processes drain a backlog without listing it at each trigger or clash', async (t) => {
  const { site, cron, start, seen, listed } = await backlog(t, writeSpill);
  const other = start();
  site.now++;
  const visit = () => {
    cron.runDue();
    other.runDue();
  };
  for (const one of [cron, other]) one.on('run', () => seen.length < FILES - 100 && visit());
  while (seen.length < FILES) await Promise.all([cron.runDue(), other.runDue()]);
  assert.deepEqual(seen.toSorted(), numbers.map(String).sort());
  assert.ok(listed.entries < 10 * FILES, `${listed.entries} entries`);
});

test('spilling and cancelling do not list a backlog', async (t) => {
  const { cron, listed } = await backlog(t, writeSpill);
  for (let n = 0; n < 10; n++) await cron.enqueue({ id: `new-${n}`, handler: 'note', args: [] });
  for (let n = 0; n < 10; n++) await cron.cancelTask(`new-${n}`);
  assert.ok(listed.entries < FILES, `${listed.entries} entries`);
  assert.equal((await cron.status()).tasks.spilled, FILES);
});

test('unfinished uploads do not hide a new document', async (t) => {
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const cron = site.start({ handlers, queue: { pickupDir: 'pickup' } });
  for (let n = 0; n < 150; n++) site.write(`pickup/${n}.xml`, '<job>');
  await cron.runDue();
  site.write('pickup/new.xml', `${documentOf('new')}<!-- The end -->`);
  await cron.runDue();
  assert.deepEqual(seen, ['new']);
});
