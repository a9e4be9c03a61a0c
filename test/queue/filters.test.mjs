import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { eventually, HOUR, scratchSite } from '../support/site.mjs';

const many = (count, fields) => Array.from({ length: count }, (_, args) => ({ ...fields, args }));
const ids = (tasks) => tasks.map(({ id }) => id);

test('task gives the arguments and the last error, which lists leave out or keep', async (t) => {
  const cron = scratchSite(t).start({ handlers: { mail: () => assert.fail('mailbox full') } });
  await cron.enqueue({ handler: 'mail', id: 'a', args: { to: 'ada' }, retries: 1 });
  await cron.runDue();
  const { args, url, stack, ...listed } = await cron.task('a');
  assert.equal(url, null);
  assert.match(stack, /mailbox full\n.*filters\.test/);
  assert.deepEqual([args, listed.state, listed.error], [{ to: 'ada' }, 'waiting', 'mailbox full']);
  assert.deepEqual(await cron.tasks(), [listed]);
  assert.equal(await cron.task('b'), null);
});

test('filters find, page and cancel stored and spilled tasks alike', async (t) => {
  const cron = scratchSite(t).start({ execute: false, queue: { sizeLimit: 3 } });
  for (const id of ['m1', 'o1', 'm2', 'o2', 'm3', 'm4']) {
    await cron.enqueue({ id, handler: id[0], args: id, ...(id === 'm2' && { group: 'g' }) });
  }
  const found = async (query) => ids(await cron.tasks(query));
  assert.deepEqual(await found({ handler: 'm' }), ['m1', 'm2', 'm3', 'm4']);
  assert.deepEqual(await found({ handler: 'm', offset: 1, limit: 2 }), ['m2', 'm3']);
  assert.deepEqual(await found({ handler: 'm', offset: 3 }), ['m4']);
  assert.deepEqual(await found({ handler: 'o', state: 'spilled' }), ['o2']);
  assert.deepEqual(await found({ group: 'g' }), ['m2']);
  const { state, args } = await cron.task('m4');
  assert.deepEqual([state, args], ['spilled', 'm4']);
  assert.equal(await cron.cancelTasks({ handler: 'm' }), 4);
  assert.deepEqual(await found({}), ['o1', 'o2']);
});

test('one call stops a mailing that is under way, and no other work', async (t) => {
  let sent = 0;
  const handlers = { mail: () => setTimeout(1).then(() => sent++), other() {} };
  const site = scratchSite(t);
  const cron = site.start({ handlers });
  await cron.enqueue({ handler: 'other', id: 'kept', runAt: new Date(site.now + HOUR) });
  await cron.enqueueMany(many(5000, { handler: 'mail' }));
  await eventually(() => sent > 0);
  let succeeded = sent;
  cron.on('succeeded', () => succeeded++);
  const cancelled = await site.start({ guest: true }).cancelTasks({ handler: 'mail' });
  await cron.runDue();
  assert.deepEqual(ids(await cron.tasks()), ['kept']);
  assert.ok(cancelled > 2500 && cancelled + sent >= 5000 && cancelled + succeeded <= 5008);
});

test('retryTasks takes each failed task once, though it fails again meanwhile', async (t) => {
  let attempts = 0;
  const down = () => ++attempts && assert.fail('down');
  const site = scratchSite(t);
  const cron = site.start({ handlers: { down, other: down } });
  await cron.enqueueMany([...many(1200, { handler: 'down' }), { handler: 'other' }]);
  await cron.enqueue({ handler: 'other', runAt: new Date(site.now + HOUR) });
  await cron.runDue();
  attempts = 0;
  assert.equal(await cron.retryTasks({ handler: 'down' }), 1200);
  assert.equal(await cron.retryTasks({ handler: 'other', state: 'waiting' }), 1);
  await cron.runDue();
  assert.equal(attempts, 1201);
  assert.equal(await cron.cancelTasks({ state: 'failed' }), 1202);
});

test('a filter that is mistyped or undefined changes nothing', async (t) => {
  const cron = scratchSite(t).start({ execute: false });
  await cron.enqueue({ handler: 'mail' });
  await assert.rejects(cron.cancelTasks(), /takes a filter/);
  await assert.rejects(
    cron.cancelTasks({ group: undefined }),
    /"group" of cancelTasks is undefined/,
  );
  await assert.rejects(cron.cancelTasks({ handlr: 'x' }), /Did you mean "handler"/);
  await assert.rejects(cron.cancelTasks({ limit: 1 }), /Unknown filter "limit"/);
  await assert.rejects(cron.retryTasks({ state: 'dead' }), /"state" must be one of/);
  assert.equal(await cron.cancelTasks({}), 1);
});
