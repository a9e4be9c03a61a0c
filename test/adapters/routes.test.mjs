import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { beacon, beaconSnippet, status } from '../../adapters/fetch.ts';
import { memoryStore } from '../../src/tools.ts';
import { scratchSite } from '../support/site.mjs';

const request = (headers) => new Request('http://site.test/', { headers });
const flood = (route) => Promise.all(Array.from({ length: 100 }, () => route(request())));

for (const name of ['express', 'koa', 'fastify', 'fetch']) {
  test(`${name}: misuse is refused at once`, async (t) => {
    const adapter = await import(`../../adapters/${name}.ts`);
    const cron = scratchSite(t).start();
    for (const part of ['middleware', 'beacon', 'status', 'admin']) {
      assert.throws(() => adapter[part](), /takes the result of createCron/);
    }
    assert.throws(() => adapter.admin(cron), /"password"/);
    assert.throws(() => adapter.beacon(cron, { wiat: true }), /Did you mean "wait"/);
    assert.throws(() => adapter.status(cron, { details: 'yes' }), /"details" must be a boolean/);
  });
}

test('a flood of status requests examines the store once', async (t) => {
  const cron = scratchSite(t).start({ handlers: { mail() {} } });
  const health = t.mock.method(cron, 'health');
  const answers = await flood(status(cron));
  assert.ok(answers.every((response) => response.status === 200));
  assert.equal(health.mock.callCount(), 1);
});

test('status gives details only to those for whom the function says true', async (t) => {
  const cron = scratchSite(t).start();
  const details = async ({ headers }) => JSON.parse(headers.get('x-verdict'));
  const route = status(cron, { details });
  const keys = async (verdict) =>
    Object.keys(await (await route(request({ 'x-verdict': verdict }))).json());
  assert.deepEqual(await keys('true'), ['ok', 'problems']);
  assert.deepEqual(await keys('"false"'), ['ok']);
});

test('a store that is down gives a 503 that names nothing', async (t) => {
  const store = { connect: () => Promise.reject(new Error('db.internal refused')) };
  const response = await status(scratchSite(t).start({ store }))(request());
  assert.deepEqual([response.status, await response.text()], [503, '{"ok":false}']);
});

test('a store that hangs gives a 503', async (t) => {
  const cron = { gate: { admits: () => false }, health: () => new Promise(() => {}) };
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const answer = status(cron)(request());
  t.mock.timers.tick(5000);
  assert.equal((await answer).status, 503);
});

test('a flood of a beacon that waits triggers once', async (t) => {
  const cron = scratchSite(t).start();
  const trigger = t.mock.method(cron.gate, 'trigger');
  await flood(beacon(cron, { wait: true }));
  assert.equal(trigger.mock.callCount(), 1);
});

test("a beacon that waits finds another process's task behind the middleware", async (t) => {
  const site = scratchSite(t);
  let ran = false;
  const shared = { store: memoryStore(), handlers: { mail: () => (ran = true) } };
  const cron = site.start(shared);
  await cron.runDue();
  await site.start({ ...shared, execute: false }).enqueue({ handler: 'mail' });
  site.now += 5000;
  assert.equal(cron.gate.admits(), true);
  await beacon(cron, { wait: true })(request());
  assert.equal(ran, true);
});

test('the snippet calls the address that it was given, whatever is in it', () => {
  const url = "/a\"b</script><!--\\?c='d'";
  const [, code] = /^<script nonce="abc=">([^<]*)<\/script>$/.exec(
    beaconSnippet(url, { nonce: 'abc=' }),
  );
  const called = [];
  runInNewContext(code, { fetch: async (address) => called.push(address) });
  assert.deepEqual(called, [url]);
  assert.throws(() => beaconSnippet('/b', { nonce: '"><b' }), /base64/);
  assert.throws(() => beaconSnippet(), /path or URL/);
});
