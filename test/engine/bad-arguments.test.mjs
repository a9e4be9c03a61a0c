import assert from 'node:assert/strict';
import { test } from 'node:test';
import { nextSlots } from '../../src/tools.ts';
import { scratchSite } from '../support/site.mjs';

const runAt = new Date('2100');

test('a task’s id that is missing by mistake stands for no task', async (t) => {
  const cron = scratchSite(t).start();
  await cron.enqueue({ id: 'a', handler: 'mail', runAt });
  for (const method of ['cancelTask', 'retryTask', 'task']) {
    for (const id of [undefined, null, 1, { id: 'a' }]) {
      const message = `${method} takes the id of a task`;
      await assert.rejects(cron[method](id), { name: 'TypeError', message });
    }
  }
  assert.deepEqual((await cron.task('a')).runAt, runAt);
});

test('options of the wrong kind are refused, and nothing runs', async (t) => {
  const cron = scratchSite(t).start({ jobs: [{ id: 'a', schedule: '@daily', run() {} }] });
  for (const [call, message] of [
    [() => cron.runNow('a', null), /runNow takes its options as an object/],
    [() => cron.runNow('a', new Date(0)), /runNow takes its options as an object/],
    [() => cron.runNow('a', { wait: 'false' }), /"wait" must be true or false/],
    [() => cron.cancelRun('a', ['id']), /cancelRun takes its options as an object/],
    [() => cron.retryFailed('a', { wiat: false }), /no option "wiat". Did you mean "wait"/],
    [() => cron.queue({ handler: 'mail' }), /no option "handler". It takes { countsMaxAge }/],
    [() => cron.upcoming('a', 3), /upcoming takes its options as an object/],
    [() => cron.upcoming('a', { cont: 3 }), /Did you mean "count"/],
    [() => cron.sign(), /sign takes text/],
  ]) {
    await assert.rejects(call, { name: 'TypeError', message });
  }
  assert.deepEqual(await cron.runs(), []);
});

test('a preview refuses a start or a count that it cannot use', () => {
  for (const from of [new Date('soon'), '2027-01-01'])
    assert.throws(() => nextSlots('@daily', { from }), /"from" must be a valid Date/);
  for (const count of ['few', -1, Number.NaN])
    assert.throws(() => nextSlots('@daily', { count }), /"count" must be/);
});

test('a list of tasks cuts every long text, also of a task that has spilled', async (t) => {
  const cron = scratchSite(t).start({ queue: { sizeLimit: 1 } });
  const long = 'x'.repeat(100_000);
  const task = { url: `http://127.0.0.1/?key=1&a=${long}`, description: long };
  await cron.pause();
  await cron.enqueue(task);
  await cron.enqueue(task);
  const tasks = await cron.tasks();
  assert.deepEqual(
    tasks.map(({ state }) => state),
    ['waiting', 'spilled'],
  );
  for (const listed of tasks) assert.ok(JSON.stringify(listed).length < 10_000);
});
