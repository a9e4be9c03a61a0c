// Queues far larger than the heap. Each is written, served and drained by a process with 64 MB.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { frame, frameHeader, HEADER_BYTES } from '../../src/store/file/lines.ts';
import { range, run, task } from '../../src/testing/conformance/samples.ts';
import { ENTRY } from '../support/child.mjs';
import { scratchSite } from '../support/site.mjs';

/** Gives what `body` returns. Only its source text crosses over. */
async function inSmallHeap({ root, stateDir }, body) {
  const source = `
    const { root, stateDir } = ${JSON.stringify({ root, stateDir })};
    const logger = { warn() {}, error() {} };
    const start = (options) => require(${JSON.stringify(ENTRY)}).createCron({ root, stateDir, logger, ...options });
    const connect = () => require(${JSON.stringify(join(ENTRY, '../tools.js'))}).fileStore(stateDir).connect({ id: 'a' });
    (${body})({ start, connect, stateDir, fs, sample: ${JSON.stringify(task(''))} }).then((result) => {
      console.log(JSON.stringify(result ?? null));
      process.exit();
    });`;
  const flags = ['--max-old-space-size=64', '-e', source];
  return JSON.parse((await promisify(execFile)(process.execPath, flags)).stdout);
}

/** Writes a journal as version 0.1.0 did. `rowOf` gives each line's JSON. */
function writeFormat1({ stateDir }, count, rowOf) {
  fs.mkdirSync(stateDir);
  const path = join(stateDir, 'journal-1.log');
  const ends = { snapshotEnd: HEADER_BYTES, resumeAt: HEADER_BYTES };
  fs.writeFileSync(path, frameHeader({ visitcron: 1, id: 'old', follows: null, ...ends }));
  for (const n of range(count)) fs.appendFileSync(path, frame('old', JSON.stringify(rowOf(n))));
}

test('1 GB of arguments in format 1 is upgraded, served and drained', async (t) => {
  const site = scratchSite(t);
  writeFormat1(site, 2000, (n) => {
    const body = JSON.stringify([null, '', 60_000, 0, 0, true, false, String(n).padEnd(500_000)]);
    return ['add', [[Object.values(task(`t${n}`, { body })), null]]];
  });
  const result = await inSmallHeap(site, async ({ start }) => {
    const idle = start({ execute: false });
    const { waiting } = (await idle.status()).tasks;
    await idle.health();
    const page = await idle.tasks({ offset: 1500, limit: 20 });
    await idle.close();
    let sum = 0;
    const work = ({ args }) => {
      sum += Number(args);
    };
    await start({ handlers: { work } }).runDue();
    return [waiting, page[0].id, sum];
  });
  assert.deepEqual(result, [2000, 't1500', (1999 * 2000) / 2]);
});

test('large tasks are listed, read, retried and cancelled', async (t) => {
  const result = await inSmallHeap(scratchSite(t), async ({ start }) => {
    const work = () => {
      throw new Error('Refused');
    };
    const cron = start({ handlers: { work } });
    for (let n = 0; n < 400; n++)
      await cron.enqueue({ id: `t${n}`, handler: 'work', args: 'x'.repeat(500_000), retries: 0 });
    await cron.runDue();
    await cron.close();
    const idle = start({ execute: false });
    return [
      (await idle.tasks({ state: 'failed' })).length,
      (await idle.task('t399')).args.length,
      await idle.retryTasks({ handler: 'work' }),
      await idle.cancelTasks({ state: 'waiting' }),
      (await idle.tasks()).length,
    ];
  });
  assert.deepEqual(result, [400, 500_000, 400, 400, 0]);
});

test('500,000 small tasks, each in a group of its own, are served and drained', async (t) => {
  const site = scratchSite(t);
  await inSmallHeap(site, async ({ connect, sample }) => {
    const store = await connect();
    const body = JSON.stringify([null, '', 60_000, 0, 0, true, false]);
    for (let round = 0; round < 25; round++) {
      const ids = Array.from({ length: 20_000 }, () => crypto.randomUUID());
      await store.enqueueAll(ids.map((id) => ({ task: { ...sample, id, group: id, body } })));
    }
  });
  const result = await inSmallHeap(site, async ({ start }) => {
    const idle = start({ execute: false });
    await idle.health();
    const { length } = await idle.tasks({ offset: 499_990 });
    await idle.close();
    let runs = 0;
    await start({ concurrency: 50, handlers: { work: () => void runs++ } }).runDue();
    return [length, runs];
  });
  assert.deepEqual(result, [10, 500_000]);
});

test('failed tasks keep their errors and saves through the deletion of the folder', async (t) => {
  const site = scratchSite(t);
  await inSmallHeap(site, async ({ connect, sample, fs, stateDir }) => {
    const store = await connect();
    for (let round = 0; round < 100; round++) {
      const ids = Array.from({ length: 500 }, (_, n) => `${round}.${n}`);
      await store.enqueueAll(ids.map((id) => ({ task: { ...sample, id } })));
      await store.handOver([], { limit: 500, kinds: [sample.kind], now: 1 });
      const fences = ids.map((id) => ({ of: 'task', id, owner: 'a', attempt: 1 }));
      for (const fence of fences)
        await store.save(fence, [{ name: 'step', seq: 1, note: {}, value: fence.id.padEnd(1500) }]);
      const next = (error) => ({
        state: 'failed',
        runAt: 0,
        failures: 1,
        interruptions: 0,
        notes: { error },
      });
      const ends = fences.map(({ id }) => ({
        id,
        owner: 'a',
        attempt: 1,
        run: null,
        next: next(id.padEnd(4000)),
      }));
      await store.handOver(ends, null);
    }
    fs.rmSync(stateDir, { recursive: true });
    await store.poll();
    await store.close();
  });
  const kept = await inSmallHeap(site, async ({ connect }) => {
    const store = await connect();
    let count = 0;
    for (let page = await store.tasks({ limit: 500 }); page.length > 0; ) {
      for (const { id, notes } of page) {
        const [{ value }] = await store.saves({ of: 'task', id });
        if (notes.error === id.padEnd(4000) && value === id.padEnd(1500)) count++;
      }
      page = await store.tasks({ limit: 500, state: 'failed', after: page.at(-1).id });
    }
    return count;
  });
  assert.equal(kept, 50_000);
});

test('a history of 1 MB descriptions in format 1 opens', async (t) => {
  const site = scratchSite(t);
  writeFormat1(site, 100, (n) => {
    const record = run(`r${n}`, null, { description: 'd'.repeat(1_000_000) });
    return ['plain', { type: 'run', run: record, awaited: false }];
  });
  assert.equal(
    await inSmallHeap(site, async ({ start }) => (await start().runs({ limit: 200 })).length),
    100,
  );
});
