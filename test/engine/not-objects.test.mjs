import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { createCron } from '../../src/index.ts';
import { scratchSite } from '../support/site.mjs';

const task = { handler: 'mail', runAt: new Date('2100') };
const WRONG = [
  [Promise.resolve({}), /not a promise: await it/],
  [runInNewContext('Promise.resolve({})'), /not a promise: await it/],
  [[], /not an array/],
  [new Set(['a']), /Set/],
  [new Map([['handler', 'mail']]), /Map/],
  [new Date(), /Date/],
  [new URLSearchParams('handler=mail'), /URLSearchParams/],
  [/mail/, /RegExp/],
];

test('a promise, a collection or a date never passes for an empty object', async (t) => {
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', run() {} }] });
  await cron.enqueue(task);
  const first = 'cancelTasks retryTasks countTasks tasks jobs runs status schedule enqueue close';
  const second = 'edit runNow retryFailed cancelRun upcoming claimKey';
  for (const [value, message] of WRONG) {
    for (const name of first.split(' ')) await assert.rejects(cron[name](value), message, name);
    for (const name of second.split(' '))
      await assert.rejects(cron[name]('a', value), message, name);
    await assert.rejects(cron.enqueue(task, value), message);
    await assert.rejects(cron.enqueueMany([task], value), message);
    await assert.rejects(cron.enqueueMany([value]), message);
    assert.throws(() => createCron(value), message);
    for (const name of ['handlers', 'limits', 'queue', 'alerts'])
      assert.throws(() => createCron({ [name]: value }), /must be/);
  }
  await assert.rejects(cron.enqueueMany(Promise.resolve([task])), /await it/);
  await assert.rejects(cron.cancelTasks(new (class {})()), /takes a filter/);
  assert.equal(await cron.countTasks(), 1);
});

test('objects of another realm, of a class or with no prototype are accepted', async (t) => {
  const cron = scratchSite(t).start();
  await cron.enqueue({ ...task, handler: 'other' });
  for (const make of [
    () => runInNewContext('({})'),
    () => Object.create(null),
    () => new (class {})(),
  ]) {
    await cron.enqueue(Object.assign(make(), task));
    assert.equal(await cron.cancelTasks(Object.assign(make(), { handler: 'mail' })), 1);
  }
  assert.equal(await cron.cancelTasks(runInNewContext('({})')), 1);
  createCron({ handlers: await import('data:text/javascript,export function mail() {}') });
});
