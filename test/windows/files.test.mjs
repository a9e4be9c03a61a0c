import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { withCapture } from '../../src/actions/capture.ts';
import { documentOf, noting } from '../queue/support.mjs';
import { eventually, scratchSite } from '../support/site.mjs';
import { asWindows, hold } from './support.mjs';

test('a document that its uploader holds waits, and the others go ahead', async (t) => {
  asWindows(t);
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  for (const name of ['a', 'b']) site.write(`pickup/${name}.xml`, documentOf(name));
  const uploader = hold(t, ['openSync', 'renameSync'], /a\.xml$/);
  const cron = site.start({ handlers, queue: { pickupDir: 'pickup' } });
  await cron.runDue();
  assert.deepEqual(seen, ['b']);
  uploader.times = 0;
  await eventually(() => cron.runDue().then(() => seen.length > 1));
  assert.deepEqual([seen, site.logged], [['b', 'a'], []]);
});

test('tasks spill and come back, once each, past a scanner', async (t) => {
  asWindows(t);
  const site = scratchSite(t);
  const { seen, handlers } = noting();
  const cron = site.start({ handlers, queue: { pickupDir: 'pickup', sizeLimit: 1 } });
  await cron.pause();
  const scanners = [/\.tmp$/, /taking/].map((stage) =>
    hold(t, ['renameSync'], new RegExp(`pickup.*${stage.source}`), { code: 'EPERM', times: 2 }),
  );
  scanners.push(hold(t, ['rmSync'], /taking/, { times: 2 }));
  for (const name of 'abc') await cron.enqueue({ handler: 'note', args: [name] });
  await cron.resume();
  await cron.runDue();
  assert.deepEqual([seen, site.logged], [['a', 'b', 'c'], []]);
  assert.ok(scanners.every(({ times }) => times === 0));
});

test('a capture waits for whoever is reading the file that it replaces', async (t) => {
  asWindows(t);
  const site = scratchSite(t);
  const path = site.write('rates.json', 'old');
  hold(t, ['rename'], /rates\.json$/, { code: 'EPERM', times: 5, of: fs.promises });
  const call = { root: site.root, run: { signal: new AbortController().signal } };
  await withCapture({ path, append: false }, call, async (sink) => void sink.write('new'));
  assert.equal(fs.readFileSync(path, 'utf8'), 'new');
});

test('a run log that a viewer holds loses no line', async (t) => {
  asWindows(t);
  const site = scratchSite(t);
  hold(t, ['renameSync'], /runs\.log$/);
  const path = join(site.root, 'runs.log');
  const cron = site.start({ handlers: { work() {} }, runLog: { path, maxBytes: 1024 } });
  await cron.enqueueMany(Array(30).fill({ handler: 'work' }));
  await cron.runDue();
  await cron.close();
  assert.equal(fs.readFileSync(path, 'utf8').match(/succeeded/g).length, 30);
});
