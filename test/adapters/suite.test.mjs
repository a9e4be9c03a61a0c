import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { memoryStore } from '../../src/tools.ts';
import { at, eventually, latch, notingJob, scratchSite } from '../support/site.mjs';
import { FRAMEWORKS, listen, PASSWORD, visitor } from './servers.mjs';

const SIGNED_IN = { authorization: `Basic ${btoa(`admin:${PASSWORD}`)}` };

/** A memory store that counts the operations asked of it. */
function countingStore() {
  const real = memoryStore();
  const store = {
    operations: 0,
    connect: async (member) =>
      new Proxy(await real.connect(member), {
        get(connection, name) {
          if (typeof connection[name] !== 'function') return connection[name];
          if (name !== 'renew') store.operations++;
          return connection[name].bind(connection);
        },
      }),
  };
  return store;
}

for (const [name, build] of Object.entries(FRAMEWORKS)) {
  /** A site whose hourly job is due, unless the clock is set back. */
  async function start(t, { page = async () => 'hello', ...options } = {}) {
    const site = scratchSite(t);
    const job = notingJob('hourly', '@hourly');
    const store = countingStore();
    const cron = site.start({ jobs: [job], store, ...options });
    await cron.runDue();
    site.now = at('13:00');
    const server = await listen(t, await build(cron, () => page(cron)));
    return { site, cron, store, slots: job.run.slots, ...server };
  }

  /** Nothing is due, and the regular look is far off. */
  async function startIdle(t) {
    const started = await start(t);
    started.cron.gate.lookEveryMs = 600_000;
    await started.cron.runDue();
    return started;
  }

  describe(name, { timeout: 30_000 }, () => {
    test('a visit runs what is due, and only once its response has ended', async (t) => {
      const page = async () => {
        for (let turn = 0; turn < 20; turn++) await setImmediate();
        return `ran: ${slots.length}`;
      };
      const { cron, slots, text } = await start(t, { page });
      const ran = once(cron, 'succeeded');
      assert.equal(await text('/page'), 'ran: 0');
      assert.equal((await ran)[0].trigger, 'visit');
      assert.deepEqual(slots, ['13:00']);
    });

    test('the visitor aborts', async (t) => {
      const reached = latch();
      const page = () => {
        reached.resolve();
        return new Promise(() => {});
      };
      const { cron, slots, get } = await start(t, { page });
      const leaving = new AbortController();
      const visit = get('/page', { signal: leaving.signal });
      await reached;
      const ran = once(cron, 'succeeded');
      leaving.abort();
      await assert.rejects(visit);
      await ran;
      assert.deepEqual(slots, ['13:00']);
    });

    test('the route throws', async (t) => {
      const { cron, slots, get } = await start(t, { page: () => Promise.reject(new Error('no')) });
      const ran = once(cron, 'succeeded');
      assert.equal((await get('/page')).status, 500);
      await ran;
      assert.deepEqual(slots, ['13:00']);
    });

    test('an open event stream starts nothing, and holds back no other visit', async (t) => {
      const { site, cron, slots, get, text } = await start(t);
      const stream = (await get('/events')).body.getReader();
      await stream.read();
      for (let turn = 0; turn < 20; turn++) await setImmediate();
      assert.deepEqual(slots, []);
      await Promise.all([once(cron, 'succeeded'), text('/page')]);
      site.now = at('14:00');
      await Promise.all([once(cron, 'succeeded'), stream.cancel()]);
      assert.deepEqual(slots, ['13:00', '14:00']);
    });

    test("no run sees a visitor's async context", async (t) => {
      const seen = {};
      const note = (what) => (run) => {
        seen[`${what} ${run.attempt}`] = visitor.getStore() ?? 'clean';
        if (what.startsWith('retried') && run.attempt === 1) throw new Error('once more');
      };
      const retry = { retries: 1, retryDelay: 0 };
      const page = async (cron) => {
        if (seen.route) return 'again';
        seen.route = visitor.getStore();
        await cron.enqueue({ handler: 'task' });
        await cron.enqueue({ handler: 'awaited', wait: true });
        await cron.enqueue({ handler: 'retried', ...retry });
        await cron.schedule({ handler: 'scheduled' });
        await cron.runNow('manual');
        return 'done';
      };
      const { text } = await start(t, {
        page,
        jobs: [
          { id: 'job', schedule: '@hourly', run: note('retried job'), ...retry },
          { id: 'manual', schedule: '@yearly', run: note('manual') },
        ],
        handlers: Object.fromEntries(
          ['task', 'awaited', 'retried', 'scheduled'].map((what) => [what, note(what)]),
        ),
      });
      await eventually(async () => (await text('/page')) && Object.keys(seen).length === 9);
      const { route, ...runs } = seen;
      assert.equal(route, 'a visitor');
      assert.deepEqual(Object.values(runs), Array(8).fill('clean'));
    });

    test('an idle request adds no listener and asks nothing of the store', async (t) => {
      const { site, store, responses, text } = await startIdle(t);
      await text('/page');
      const listening = t.mock.method(Object.getPrototypeOf(responses[0]), 'on');
      const listeners = async (visit) => {
        listening.mock.resetCalls();
        await visit('/page');
        return listening.mock.callCount();
      };
      const shut = Object.assign(site.start({ store: memoryStore() }), {
        gate: { admits: () => false },
      });
      const plain = await listen(t, await build(shut, async () => 'hello'));
      const { operations } = store;
      assert.equal(await listeners(text), await listeners(plain.text));
      for (let count = 0; count < 10; count++) await Promise.all([text('/page'), text('/beacon')]);
      assert.equal(store.operations, operations);
    });

    test('the beacon triggers by GET, HEAD and POST, says nothing and is not cached', async (t) => {
      const { site, cron, get } = await start(t);
      for (const [method, time] of Object.entries({ GET: '13:00', HEAD: '14:00', POST: '15:00' })) {
        site.now = at(time);
        const [[run], response] = await Promise.all([
          once(cron, 'succeeded'),
          get('/beacon', { method }),
        ]);
        assert.equal(run.trigger, 'beacon');
        assert.equal(response.status, 204);
        assert.equal(response.headers.get('cache-control'), 'no-store');
        await cron.runDue();
      }
    });

    test('with wait, the beacon answers when the work is done', async (t) => {
      let done = false;
      const run = async () => {
        for (let turn = 0; turn < 50; turn++) await setImmediate();
        done = true;
      };
      const { get } = await start(t, { jobs: [{ id: 'slow', schedule: '@hourly', run }] });
      assert.equal((await get('/wait')).status, 204);
      assert.equal(done, true);
    });

    test('a job that calls its own site neither deadlocks nor loops', async (t) => {
      const { cron, origin, responses, get } = await start(t, { jobs: [], concurrency: 1 });
      const paths = ['/page', '/beacon', '/wait', '/status'];
      await cron.pause();
      for (const path of paths) await cron.schedule({ id: path, url: origin + path });
      await cron.resume();
      await get('/wait');
      await cron.runDue();
      const runs = (await cron.runs()).map(({ jobId, status }) => [jobId, status]);
      assert.deepEqual(runs.sort(), paths.map((path) => [path, 'succeeded']).sort());
      assert.equal(responses.length, 1 + paths.length);
    });

    test('the status route answers 200, and is a trigger', async (t) => {
      const { cron, get } = await start(t);
      const [response] = await Promise.all([get('/status'), once(cron, 'succeeded')]);
      assert.equal(response.status, 200);
      assert.equal(response.headers.get('cache-control'), 'no-store');
      assert.deepEqual(await response.json(), { ok: true });
    });

    test('the status route answers 503, and gives the cause only if told to', async (t) => {
      const run = () => Promise.reject(new Error('disk on fire'));
      const { cron, get, text } = await start(t, { jobs: [{ id: 'a', schedule: '@hourly', run }] });
      await cron.runDue();
      const response = await get('/status');
      assert.equal(response.status, 503);
      assert.equal(await response.text(), '{"ok":false}');
      assert.equal((await get('/status', { method: 'HEAD' })).status, 503);
      assert.match(await text('/details'), /disk on fire/);
    });

    test('the admin page asks for the password, then lists the job', async (t) => {
      const { get } = await start(t);
      const refused = await get('/ops/cron');
      assert.equal(refused.status, 401);
      assert.match(refused.headers.get('www-authenticate'), /^Basic/);
      const page = await get('/ops/cron', { headers: SIGNED_IN });
      assert.equal(page.status, 200);
      assert.match(page.headers.get('content-type'), /^text\/html/);
      assert.match(await page.text(), /hourly/);
    });

    test("the admin page's form disables a job, and leads back under the same path", async (t) => {
      const { cron, get, text } = await start(t);
      const path = '/ops/cron?page=jobs';
      const [, token] = /name="token" value="([^"]+)"/.exec(
        await text(path, { headers: SIGNED_IN }),
      );
      const body = new URLSearchParams({ token, do: 'disable', target: 'hourly' });
      const response = await get(path, { method: 'POST', headers: SIGNED_IN, body });
      assert.equal(response.status, 200);
      assert.ok(response.redirected);
      assert.equal(new URL(response.url).pathname, '/ops/cron');
      assert.equal((await cron.job('hourly')).enabled, false);
    });
  });
}
