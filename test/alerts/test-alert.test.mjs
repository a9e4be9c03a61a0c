import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { scratchSite } from '../support/site.mjs';

async function hook(t, statusCode) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push(await json(request));
    response.writeHead(statusCode).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { received, url: `http://127.0.0.1:${server.address().port}/hooks/s3cret` };
}

test('a test alert goes through each channel at once, even in a pause, and leaves nothing', async (t) => {
  const { url, received } = await hook(t, 200);
  const handler = ({ args, context }) => void context.push(args);
  const cron = scratchSite(t).start({ alerts: { url, handler }, context: received });
  await cron.pause();
  assert.deepEqual((await cron.status()).alerts, ['url', 'handler']);
  assert.deepEqual(await cron.testAlert(), [
    { channel: 'url', ok: true, error: null },
    { channel: 'handler', ok: true, error: null },
  ]);
  assert.deepEqual(
    received.map(({ state }) => state),
    ['test', 'test'],
  );
  assert.match(received[0].text, /^\[site\] Test: /);
  assert.deepEqual([await cron.tasks(), await cron.runs()], [[], []]);
});

test('each channel that fails says why, with no secret, and is not tried again', async (t) => {
  const { url, received } = await hook(t, 500);
  const handler = () => assert.fail(`no answer from ${url}`);
  const cron = scratchSite(t).start({ alerts: { email: 'not an address', url, handler } });
  const results = await cron.testAlert();
  assert.deepEqual(
    results.map(({ ok }) => ok),
    [false, false, false],
  );
  assert.match(results[0].error, /"alerts.email" must be addresses/);
  assert.match(results[1].error, /answered 500/);
  assert.equal(results[2].error, 'no answer from ***');
  assert.deepEqual([received.length, await cron.tasks()], [1, []]);
});

test('tests neither use up the allowance of real alerts nor repeat them', async (t) => {
  const site = scratchSite(t);
  const states = [];
  const jobs = [{ id: 'job', schedule: '@hourly', retries: 0, run: () => assert.fail('boom') }];
  const cron = site.start({
    jobs,
    alerts: { handler: ({ args }) => void states.push(args.state) },
  });
  await cron.ready();
  for (const time of ['13:00', '14:00']) {
    for (let n = 0; n < 15; n++) await cron.testAlert();
    await site.runAt(time, cron);
  }
  assert.deepEqual(
    states.filter((state) => state !== 'test'),
    ['began'],
  );
});

test('with no channel, a test is refused', async (t) => {
  for (const options of [{}, { alerts: {} }]) {
    const cron = scratchSite(t).start(options);
    assert.deepEqual((await cron.status()).alerts, []);
    await assert.rejects(cron.testAlert(), { code: 'conflict', message: /option "alerts"/ });
  }
});
