import assert from 'node:assert/strict';
import { test } from 'node:test';
import { HOUR, scratchSite } from '../support/site.mjs';

const URL = 'http://127.0.0.1:9/hooks/s3cret?token=abc';
const EMPTY = { waiting: 0, running: 0, failed: 0, spilled: 0, limit: null, heldUntil: null };

test('queue gives counts, limits and holds by handler and type, also to a guest', async (t) => {
  const site = scratchSite(t);
  const handlers = { mail() {}, idle() {}, done() {}, bad: () => assert.fail('boom') };
  const limits = { mail: { rate: '2/1h' }, idle: { concurrency: 3 } };
  const cron = site.start({ handlers, limits });
  const names = ['mail', 'mail', 'mail', 'bad', 'done'];
  await cron.enqueueMany(names.map((handler) => ({ handler, retries: 0 })));
  await cron.enqueueMany([
    { url: URL, runAt: new Date(site.now + HOUR) },
    { command: 'true', runAt: new Date(site.now + HOUR) },
  ]);
  await cron.runDue();
  const held = { limit: { concurrency: null, rate: '2/1h' }, heldUntil: new Date(site.now + HOUR) };
  for (const reader of [cron, site.start({ guest: true })]) {
    assert.deepEqual(await reader.queue(), [
      { ...EMPTY, handler: 'bad', type: 'handler', failed: 1 },
      { ...EMPTY, handler: 'idle', type: 'handler', limit: { concurrency: 3, rate: null } },
      { ...EMPTY, handler: 'mail', type: 'handler', waiting: 1, ...held },
      { ...EMPTY, handler: null, type: 'command', waiting: 1 },
      { ...EMPTY, handler: null, type: 'url', waiting: 1 },
    ]);
  }
});

test('countTasks agrees with tasks for every filter, spilled tasks included', async (t) => {
  const cron = scratchSite(t).start({ execute: false, queue: { sizeLimit: 3 } });
  const [mail, hook] = [{ handler: 'mail' }, { url: URL }];
  for (const task of [mail, hook, { ...hook, group: 'g' }, mail, hook, { handler: 'url' }])
    await cron.enqueue(task);
  for (const state of [undefined, 'waiting', 'failed', 'spilled'])
    for (const group of [undefined, 'g', 'none'])
      for (const kind of [
        {},
        mail,
        { ...mail, type: 'handler' },
        { type: 'url' },
        { type: 'script' },
      ]) {
        const filter = { ...kind, state, group };
        assert.equal(await cron.countTasks(filter), (await cron.tasks(filter)).length);
      }
  const counts = (await cron.queue()).map(({ handler, waiting, spilled }) => [
    handler,
    waiting,
    spilled,
  ]);
  assert.deepEqual(counts, [
    ['mail', 1, 1],
    ['url', 0, 1],
    [null, 2, 1],
  ]);
  assert.equal(await cron.cancelTasks({ type: 'url' }), 3);
  assert.equal(await cron.countTasks(), 3);
});

test('a filter that could match nothing, or is mistyped, is refused', async (t) => {
  const cron = scratchSite(t).start();
  await assert.rejects(cron.countTasks({ type: 'URL' }), /"type" must be one of/);
  await assert.rejects(cron.countTasks({ limit: 1 }), /Unknown filter "limit"/);
  await assert.rejects(cron.tasks({ type: 'url', handler: 'mail' }), /has no handler/);
  await assert.rejects(cron.cancelTasks({ type: 'handler' }), /also give the name/);
});

test('task gives the whole address, which lists do not', async (t) => {
  const cron = scratchSite(t).start({ execute: false });
  await cron.enqueue({ id: 'hook', url: URL });
  assert.equal((await cron.task('hook')).url, URL);
  assert.doesNotMatch(JSON.stringify(await cron.tasks()), /token=abc/);
});
