import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { RetryLater } from '../../src/index.ts';
import { inEachWay } from '../steps/support.mjs';
import { ENTRY } from '../support/child.mjs';
import { HOUR, MINUTE, scratchSite, statuses } from '../support/site.mjs';

/** From the built package, which is another copy than the one that runs the module. */
const ERRORS = `const { PermanentError, RetryLater } = await import(${JSON.stringify(ENTRY)});`;

inEachWay('PermanentError uses up no further retry', async (make) => {
  const body = `${ERRORS} await step('send', () => { throw new PermanentError('no such mailbox'); });`;
  const runs = await (await make(body, { retries: 5, retryDelay: 0 }).run()).runs();
  assert.deepEqual(
    runs.map(({ error, willRetry }) => [error, willRetry]),
    [['no such mailbox', false]],
  );
});

inEachWay('RetryLater waits, and leaves the retries', async (make) => {
  const body = `${ERRORS} note(attempt); throw attempt < 4 ? new RetryLater('10m') : new Error('down');`;
  const site = make(body, { retries: 1, retryDelay: 0 });
  const cron = await site.run();
  await site.runAt(site.now + 10 * MINUTE - 1, cron);
  assert.deepEqual(site.notes(), ['1']);
  for (const wait of [1, 10 * MINUTE, 10 * MINUTE, HOUR]) await site.runAt(site.now + wait, cron);
  assert.deepEqual(site.notes(), ['1', '2', '3', '4', '5']);
});

test('RetryLater with no wait makes no busy loop', async (t) => {
  let calls = 0;
  const busy = () => ++calls < 100 && Promise.reject(new RetryLater(0));
  const site = scratchSite(t);
  const cron = site.start({ handlers: { busy } });
  await cron.enqueue({ handler: 'busy' });
  await cron.runDue();
  assert.equal(calls, 2);
  await site.runAt(site.now + 1000, cron);
  assert.equal(calls, 3);
});

test('a wait that is no duration is a failure, and a task put off for a day is reported', async (t) => {
  const site = scratchSite(t);
  const cron = site.start({
    handlers: { busy: ({ args }) => Promise.reject(new RetryLater(args)) },
  });
  for (const args of ['soon', undefined]) {
    assert.match(
      (await cron.enqueue({ handler: 'busy', args, wait: true })).error,
      /Invalid wait of RetryLater/,
    );
  }
  await cron.cancelTasks({ state: 'failed' });
  await cron.enqueue({ handler: 'busy', args: '5h', id: 'slow' });
  await cron.runDue();
  for (let tries = 0; tries < 5; tries++) {
    assert.equal((await cron.health()).ok, true);
    await site.runAt(site.now + 5 * HOUR, cron);
  }
  assert.match(
    (await cron.health()).problems[0].message,
    /"slow" has been put off again and again/,
  );
  await cron.cancelTask('slow');
  assert.equal((await cron.health()).ok, true);
});

test('a job that is put off is healthy for a day, and keeps an earlier failure', async (t) => {
  const site = scratchSite(t);
  let error = new RetryLater('5h');
  const run = () => Promise.reject(error);
  const cron = site.start({ jobs: [{ id: 'sync', schedule: '@yearly', run }] });
  const problems = async () => (await cron.health()).problems.map(({ message }) => message).join();
  await cron.runNow('sync');
  for (let tries = 0; tries < 5; tries++) {
    assert.equal(await problems(), '');
    await site.runAt(site.now + 5 * HOUR, cron);
  }
  assert.match(await problems(), /"sync" has been put off again and again/);

  error = new Error('no database');
  await site.runAt(site.now + 5 * HOUR, cron);
  error = new RetryLater('5h');
  await cron.runNow('sync');
  assert.equal(await problems(), 'Job "sync" has not succeeded since this: no database');
});

test('a URL obeys Retry-After on 429 and 503, but not for ever', async (t) => {
  const site = scratchSite(t);
  const date = 'Mon, 05 Jan 2015 12:00:00 GMT';
  const server = createServer(({ url }, response) => {
    const [, status, after] = decodeURIComponent(url).split('/');
    response.writeHead(Number(status), { date, 'retry-after': after }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  const cron = site.start();
  const add = async (id) => {
    await cron.enqueue({ id, url: `http://127.0.0.1:${server.address().port}/${id}` });
    await cron.runDue();
  };
  const waits = {
    '429/120': 2 * MINUTE,
    '503/Mon, 05 Jan 2015 12:05:00 GMT': 5 * MINUTE,
    '503/Mon Jan  5 12:05:00 2015': 5 * MINUTE,
    '429/0': 1000,
    '429/99999999999': 24 * HOUR,
    '429/whenever': null,
    '500/120': null,
  };
  for (const [id, wait] of Object.entries(waits)) {
    await add(id);
    const { runAt } = await cron.task(id);
    assert.equal(runAt && runAt - site.now, wait, id);
  }
  for (let tries = 0; tries < 12; tries++) await site.runAt(site.now + 2 * MINUTE, cron);
  assert.equal((await statuses(cron, { id: '429/120' })).length, 11);
  assert.equal((await cron.task('429/120')).state, 'failed');
});
