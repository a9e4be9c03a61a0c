import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { Hono } from 'hono';
import { handle as onNetlify } from 'hono/netlify';
import { admin, beacon, middleware, status, withCron } from '../../adapters/fetch.ts';
import { memoryStore } from '../../src/tools.ts';
import { at, latch, notingJob, scratchSite } from '../support/site.mjs';

const request = (init) => new Request('http://site.test/', init);
const hello = () => new Response('hello');
const turns = async () => {
  for (let turn = 0; turn < 20; turn++) await setImmediate();
};

/** A host that keeps what it is told to wait for, and a site whose hourly job is due. */
async function start(t, options = {}) {
  const site = scratchSite(t);
  const job = notingJob('hourly', '@hourly');
  const cron = site.start({ jobs: [job], ...options });
  cron.gate.lookEveryMs = 600_000;
  await cron.runDue();
  site.now = at('13:00');
  const host = {
    held: [],
    waitUntil(work) {
      this.held.push(work);
    },
  };
  return { site, cron, host, slots: job.run.slots, frozen: () => Promise.all(host.held.splice(0)) };
}

const HOSTS = {
  'the option': (cron, host, route) =>
    withCron(cron, route, { waitUntil: (work) => host.waitUntil(work) }),
  'a second argument': (cron, host, route) => (given) => withCron(cron, route)(given, host),
  'a third argument': (cron, host, route) => (given) => withCron(cron, route)(given, {}, host),
  'hono/netlify': (cron, host, route) => {
    const app = new Hono().use(middleware(cron)).get('/', route);
    return (given) => onNetlify(app)(given, host);
  },
  "SvelteKit's event": (cron, host, route) => (given) =>
    withCron(cron, route)({ event: { request: given, platform: { context: host } } }),
  "Astro's context": (cron, host, route) => (given) =>
    withCron(cron, route)({ request: given, locals: { netlify: { context: host } } }, route),
  "Hono's execution context": (cron, host, route) => {
    const app = new Hono().use(middleware(cron)).get('/', route);
    return (given) => app.fetch(given, {}, host);
  },
};

for (const [name, build] of Object.entries(HOSTS)) {
  test(`waitUntil from ${name} lasts until the due work is done`, async (t) => {
    const { cron, host, slots, frozen } = await start(t);
    const handle = build(cron, host, hello);
    const response = await handle(request());
    await turns();
    assert.deepEqual(slots, []);
    assert.equal(await response.text(), 'hello');
    await frozen();
    assert.deepEqual(slots, ['13:00']);

    await (await handle(request())).text();
    assert.deepEqual(host.held, []);
  });

  for (const method of ['enqueue', 'schedule']) {
    test(`waitUntil from ${name} covers what a route began by ${method}`, async (t) => {
      let done = 0;
      const slow = () => turns().then(() => done++);
      const { cron, host, frozen } = await start(t, { handlers: { slow } });
      await cron.runDue();
      const handle = build(cron, host, () => cron[method]({ handler: 'slow' }).then(hello));
      for (let count = 1; count <= 3; count++) {
        await (await handle(request())).text();
        await frozen();
        assert.equal(done, count);
      }
    });
  }
}

test('work waits for the page that Next renders after its proxy has answered', async (t) => {
  const { cron, host, slots, frozen } = await start(t);
  const proxy = withCron(cron, () => new Response(null, { headers: { 'x-middleware-next': '1' } }));
  const server = createServer(async (incoming, outgoing) => {
    await proxy(new Request(`http://site.test${incoming.url}`), host);
    await setTimeout(100);
    outgoing.end(`${slots.length} ran`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const page = await fetch(`http://127.0.0.1:${server.address().port}/shop?page=2`);
  assert.equal(await page.text(), '0 ran');
  await frozen();
  assert.deepEqual(slots, ['13:00']);
});

test('the routes take an event with a request, and the password is read at each request', async (t) => {
  const { cron } = await start(t);
  const page = admin(cron, { password: async ({ locals }) => locals.secret });
  const statusWith = async (secret, given) => {
    const headers = { authorization: `Basic ${btoa(`admin:${given}`)}` };
    return (await page({ request: request({ headers }), locals: { secret } })).status;
  };
  assert.equal(await statusWith(undefined, 'undefined'), 503);
  assert.equal(await statusWith('', ''), 503);
  assert.equal(await statusWith('first', 'first'), 200);
  assert.equal(await statusWith('second', 'first'), 401);
  assert.equal(await statusWith('second', 'second'), 200);
  assert.equal((await beacon(cron)({ request: request() })).status, 204);
  assert.equal((await status(cron)({ request: request() })).status, 200);
});

test('a streamed body reaches the visitor whole before work starts', async (t) => {
  const { cron, host, slots, frozen } = await start(t);
  const { readable, writable } = new TransformStream();
  const headers = [
    ['set-cookie', 'a=1'],
    ['set-cookie', 'b=2'],
  ];
  const route = () => new Response(readable, { status: 201, headers });
  const response = await HOSTS["Hono's execution context"](cron, host, route)(request());
  assert.equal(response.status, 201);
  assert.deepEqual(response.headers.getSetCookie(), ['a=1', 'b=2']);
  const text = response.text();
  const writer = writable.getWriter();
  await writer.write(Buffer.from('one '));
  await turns();
  assert.deepEqual(slots, []);
  await writer.write(Buffer.from('two'));
  await writer.close();
  assert.equal(await text, 'one two');
  await frozen();
  assert.deepEqual(slots, ['13:00']);
});

const ENDINGS = {
  'a body that fails': async (handle) => {
    const body = new ReadableStream({ pull: (stream) => stream.error(new Error('torn')) });
    await assert.rejects((await handle(() => new Response(body))).text(), /torn/);
  },
  'a cancelled body': async (handle) => (await handle(hello)).body.cancel(),
  'a redirect': (handle) => handle(() => Response.redirect('http://site.test/next')),
  'a HEAD request': (handle) => handle(hello, { method: 'HEAD' }),
  'a handler that throws': (handle) => assert.rejects(handle(() => assert.fail('broken'))),
  'a body that nobody reads': (handle) => handle(hello),
};

for (const [name, end] of Object.entries(ENDINGS)) {
  test(`work starts after ${name}`, async (t) => {
    const { cron, host, slots, frozen } = await start(t);
    const server = setInterval(() => {}, 1000);
    t.after(() => clearInterval(server));
    await end(async (route, init) => withCron(cron, route)(request(init), host));
    await frozen();
    assert.deepEqual(slots, ['13:00']);
  });
}

test('an idle request gets the very response that the handler made', async (t) => {
  const { cron } = await start(t);
  await cron.runDue();
  const response = hello();
  const handle = withCron(cron, () => response);
  await handle(request());
  assert.equal(handle(request()), response);
});

test('handlers declare their parameters, since Deno passes no others', async (t) => {
  const { cron } = await start(t);
  const wrapped = [hello, (_request, _env, _context) => {}].map((h) => withCron(cron, h));
  const routes = [beacon(cron), status(cron), admin(cron, { authorize: () => false })];
  assert.deepEqual(
    [...wrapped, ...routes].map(({ length }) => length),
    [2, 3, 2, 2, 2],
  );
});

test("under Deno, work starts when the server's own promise settles", async (t) => {
  const { cron, host, slots, frozen } = await start(t);
  const [response, completed] = [hello(), latch()];
  const handle = withCron(cron, () => response);
  assert.equal(await handle(request(), { completed, remoteAddr: {} }, host), response);
  await turns();
  assert.deepEqual(slots, []);
  completed.resolve(Promise.reject(new Error('The visitor has left')));
  await frozen();
  assert.deepEqual(slots, ['13:00']);
});

test("the middleware does not read a socket's address, which would slow the server", async (t) => {
  const { cron, host, slots, frozen } = await start(t);
  const read = t.mock.fn();
  const socket = Object.defineProperty({}, 'remoteAddress', { get: read });
  const outgoing = Object.assign(new EventEmitter(), { writableFinished: true });
  await withCron(cron, hello)(request(), { incoming: { socket }, outgoing }, host);
  await frozen();
  assert.deepEqual([slots, read.mock.callCount()], [['13:00'], 0]);
});

test('under Bun, a response that the server is still to complete is left untouched', async (t) => {
  process.versions.bun = '1.0.0';
  t.after(() => delete process.versions.bun);
  for (const [response, headers] of [
    [new Response(Buffer.from('no type'))],
    [hello(), { range: 'bytes=0-3' }],
  ]) {
    const { cron, host, slots, frozen } = await start(t);
    assert.equal(await withCron(cron, () => response)(request({ headers }), host), response);
    await frozen();
    assert.deepEqual(slots, ['13:00']);
  }
});

const BUDGETED = {
  withCron: (cron) => withCron(cron, hello, { budget: 200 }),
  beacon: (cron) => beacon(cron, { budget: '200ms' }),
  'a beacon that waits': (cron) => beacon(cron, { wait: true, budget: 200 }),
  status: (cron) => status(cron, { budget: 200 }),
};

for (const [name, build] of Object.entries(BUDGETED)) {
  test(`${name} claims nothing past its budget, and the next request goes on`, async (t) => {
    const ran = [];
    const run = async ({ scheduledAt }) => {
      if (ran.length === 0) await setTimeout(220);
      ran.push(scheduledAt.getUTCHours());
    };
    const jobs = [{ id: 'slow', schedule: '@hourly', catchUp: 'all', run }];
    const { site, cron, host, frozen } = await start(t, { jobs, store: memoryStore() });
    site.now = at('15:00');
    const handle = build(cron);
    for (const expected of [[13], [13, 14, 15]]) {
      await (await handle(request(), host)).text();
      await frozen();
      assert.deepEqual(ran, expected);
    }
  });
}

test('requests during a long run share one wait and one trigger', async (t) => {
  const [started, finish] = [latch(), latch()];
  const run = () => {
    started.resolve();
    return finish;
  };
  const { cron, host, frozen } = await start(t, { jobs: [{ id: 'a', schedule: '@hourly', run }] });
  const trigger = t.mock.method(cron.gate, 'trigger');
  const handle = withCron(cron, hello);
  await (await handle(request(), host)).text();
  await started;
  for (let count = 0; count < 20; count++) await (await handle(request(), host)).text();
  assert.equal(host.held.length, 21);
  finish.resolve();
  await frozen();
  assert.equal(trigger.mock.callCount(), 1);
});

test('a wrong option is refused at once', async (t) => {
  const { cron } = await start(t);
  assert.throws(() => middleware(cron, { waitUntill() {} }), /Did you mean "waitUntil"/);
  assert.throws(() => middleware(cron, { budget: 0 }), /above 0/);
  assert.throws(() => middleware(cron, { budget: 'soon' }), /budget/);
  assert.throws(() => withCron(cron), /then a handler/);
});
