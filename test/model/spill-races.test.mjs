// Spilled tasks and pickup files, at the moments when they are between a folder and the store.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { memoryStore } from '../../src/tools.ts';
import { eventually, latch, scratchSite } from '../support/site.mjs';
import { steered } from './steered-store.mjs';

const hasReceipt = (_, terms) => terms?.receipt !== undefined;

/** Processes on one store and one pickup folder. `web` only enqueues. */
function queueSite(t, sizeLimit = 1) {
  const site = scratchSite(t);
  const shared = memoryStore();
  const seen = [];
  const handlers = { note: ({ args }) => void seen.push(args[0]) };
  const queue = { sizeLimit, pickupDir: 'pickup' };
  const start = (more) => site.start({ store: shared, handlers, queue, concurrency: 1, ...more });
  const add = (cron, name, more) => cron.enqueue({ handler: 'note', args: [name], ...more });
  return { site, shared, seen, start, add, web: start({ execute: false }) };
}

/** Holds the next file up on its way into the store, before the write or after it. */
function holdUp(store, when) {
  const [reached, go] = [latch(), latch()];
  const pause = async (call) => {
    const early = when === 'after' ? await call() : null;
    reached.resolve();
    await go;
    return early ?? call();
  };
  store.next('enqueue', pause, hasReceipt);
  return { reached, go };
}

test('a new task does not overtake a spilled one that is on its way back', async (t) => {
  const { shared, seen, start, add, web } = queueSite(t);
  await add(web, 'first');
  await add(web, 'second');
  await web.close();
  const store = steered(shared);
  const { reached, go } = holdUp(store, 'before');
  const worker = start({ store });
  const working = worker.runDue();
  await reached;
  await add(worker, 'third');
  go.resolve();
  await working;
  await worker.runDue();
  assert.deepEqual(seen, ['first', 'second', 'third']);
});

test('a new task does not overtake one that another process has just spilled', async (t) => {
  const { seen, start, add, web } = queueSite(t);
  const other = start({ execute: false });
  await add(other, 'first', { id: 'first' });
  await add(web, 'second');
  await web.close();
  await other.cancelTask('first');
  await add(other, 'third');
  await other.close();
  await start().runDue();
  assert.deepEqual(seen, ['second', 'third']);
});

test('the process that makes room takes what another has spilled, with no visit', async (t) => {
  const { seen, start, add, web } = queueSite(t);
  const [running, go] = [latch(), latch()];
  const note = ({ args }) => {
    seen.push(args[0]);
    running.resolve();
    return go;
  };
  await add(start({ handlers: { note } }), 'first');
  await running;
  await add(web, 'second');
  await web.close();
  go.resolve();
  await eventually(() => seen.length === 2, 'the spilled task', 5000);
});

test('an id is free again once its task has run, even if its file is still there', async (t) => {
  const { shared, seen, start, add, web } = queueSite(t);
  await add(web, 'first');
  await add(web, 'second', { id: 'same' });
  await web.close();
  const store = steered(shared);
  const { reached, go } = holdUp(store, 'after');
  const working = start({ store }).runDue();
  await reached;
  const other = start();
  await other.runDue();
  assert.deepEqual(seen, ['first', 'second']);
  await add(other, 'third', { id: 'same' });
  go.resolve();
  await working;
  await other.runDue();
  assert.deepEqual(seen, ['first', 'second', 'third']);
});

test('two processes that spill one id in the same instant leave one file', async (t) => {
  const { add, web } = queueSite(t);
  await add(web, 'first');
  const link = fs.linkSync;
  t.mock.method(fs, 'linkSync', (draft, mark) => {
    const asTheirs = (text) => text.replace(/spilled-\d+/, `spilled-${'1'.repeat(16)}`);
    fs.writeFileSync(asTheirs(draft), asTheirs(fs.readFileSync(draft, 'utf8')));
    link(asTheirs(draft), mark);
    link(draft, mark);
  });
  await add(web, 'second', { id: 'same' });
  assert.equal((await web.status()).tasks.spilled, 1);
});

test('files that a failed pickup has left keep their order', async (t) => {
  const { site, shared, seen, start } = queueSite(t, 100);
  const names = [...'zyxwvutsrqpo'];
  for (const [index, name] of names.entries()) {
    const argument = `<argument><value>${name}</value></argument>`;
    const path = site.write(`pickup/${name}.xml`, `<job><handler>note</handler>${argument}</job>`);
    fs.utimesSync(path, 1000 + index, 1000 + index);
  }
  const store = steered(shared);
  for (const _ of names) store.next('enqueue', () => Promise.reject(new Error('down')));
  const cron = start({ store });
  await cron.runDue();
  assert.deepEqual(seen, []);
  await cron.runDue();
  assert.deepEqual(seen, names);
});

test('a process whose pickup failed finishes it unvisited, since others wait for it', async (t) => {
  const { site, shared, start } = queueSite(t, 100);
  site.write('pickup/a.xml', '<job><handler>note</handler></job>');
  const store = steered(shared);
  store.next('enqueue', () => Promise.reject(new Error('down')));
  const web = start({ store, execute: false });
  await web.runDue();
  assert.deepEqual(await web.tasks(), []);
  await eventually(async () => (await web.tasks()).length === 1, 'the task', 10_000);
});
