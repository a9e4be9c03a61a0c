import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { beacon } from '../../adapters/express.ts';
import { memoryStore } from '../../src/tools.ts';
import { eventually, latch, MINUTE, scratchSite } from '../support/site.mjs';

const NEVER = '0 0 1 1 *';

/** A site on the real clock. */
function liveSite(t) {
  const site = scratchSite(t);
  return { ...site, start: (options) => site.start({ now: undefined, ...options }) };
}

/** A server on loopback. It counts its requests, and gives each to `server.answer`. */
async function listen(t) {
  const server = createServer((request, response) => {
    server.requests++;
    server.answer(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/beacon`;
  return Object.assign(server, { requests: 0, keepAwake: { url, every: 100 } });
}

/** On a loaded machine, a request that was sent while work was left may arrive much later. */
async function assertNoMoreRequests(server) {
  const isQuiet = async () => {
    const before = server.requests;
    await setTimeout(1300);
    return server.requests === before;
  };
  await eventually(isQuiet, 'the requests to end');
}

const awakeProblems = async (cron) =>
  (await cron.health()).problems.filter(({ kind }) => kind === 'keepAwake');

describe('begun work needs no visit', { concurrency: true }, () => {
  test("a job's retry starts, and another job's slot does not", async (t) => {
    const seen = [];
    const flaky = ({ attempt }) => {
      seen.push(attempt);
      if (attempt < 3) throw new Error('not yet');
    };
    const jobs = [
      { id: 'flaky', schedule: NEVER, run: flaky, retries: 2, retryDelay: 600 },
      { id: 'other', schedule: '* * * * * *', run: () => void seen.push('other') },
    ];
    const cron = liveSite(t).start({ jobs });
    await cron.runNow('flaky');
    await eventually(() => seen.length >= 3);
    assert.deepEqual(seen, [1, 2, 3]);
  });

  test('the slots that a sleeping run kept waiting follow it', async (t) => {
    const site = scratchSite(t);
    let skew = 0;
    let runs = 0;
    const run = async ({ sleep }) => (runs === 1 && (await sleep('nap', 50))) || runs++;
    const jobs = [{ id: 'job', schedule: '0 * * * *', catchUp: 'all', run }];
    const cron = site.start({ jobs, now: () => site.now + skew + performance.now() });
    await cron.ready();
    skew = 5 * 60 * MINUTE;
    await cron.runDue();
    await eventually(() => runs === 5);
  });

  test('delayed tasks start one after another, each on time', async (t) => {
    const late = [];
    const cron = liveSite(t).start({
      handlers: { note: ({ args }) => late.push(Date.now() - args) },
    });
    for (const delay of [900, 300, 0, 600]) {
      const at = Date.now() + delay;
      await cron.enqueue({ handler: 'note', args: at, runAt: new Date(at) });
    }
    await eventually(() => late.length === 4);
    assert.ok(late.every((ms) => ms >= 0));
  });

  test('a new process that had nothing to do at its one visit still ends a sleep', async (t) => {
    const site = liveSite(t);
    const woke = latch();
    const handlers = { nap: ({ sleep }) => sleep('nap', 1500).then(woke.resolve) };
    const first = site.start({ handlers });
    await first.enqueue({ handler: 'nap' });
    await first.runDue();
    await first.close();
    await site.start({ handlers }).gate.trigger('visit');
    await Promise.all([woke, setTimeout(1600)]);
  });

  test('a process that only reads starts nothing', async (t) => {
    const site = liveSite(t);
    await site.start({ execute: false }).enqueue({ handler: 'work' });
    const reader = site.start({ handlers: { work() {} } });
    await reader.status();
    await setTimeout(300);
    assert.equal((await reader.status()).tasks.waiting, 1);
  });
});

describe('keepAwake', { concurrency: true }, () => {
  test('it lasts while a run is going or due soon, and no longer', async (t) => {
    const server = await listen(t);
    const end = latch();
    const work = async ({ step, sleep }) => {
      await step('long', () => end);
      await sleep('soon', '9m');
    };
    const cron = liveSite(t).start({ keepAwake: server.keepAwake, handlers: { work } });
    server.answer = beacon(cron);
    await cron.runDue();
    await cron.enqueue({ handler: 'work', runAt: new Date(Date.now() + 11 * MINUTE) });
    await assertNoMoreRequests(server);
    assert.equal(server.requests, 0);
    const { id } = await cron.enqueue({ handler: 'work' });
    await eventually(() => server.requests > 2);
    end.resolve();
    await eventually(() => server.requests > 6);
    assert.deepEqual((await cron.health()).problems, []);
    await cron.cancelTask(id);
    await assertNoMoreRequests(server);
  });

  test('it does not last for a pause, or for a task that nothing can run', async (t) => {
    const server = await listen(t);
    const cron = liveSite(t).start({ keepAwake: server.keepAwake, handlers: { work() {} } });
    server.answer = beacon(cron);
    await cron.enqueue({ handler: 'unknown' });
    await assertNoMoreRequests(server);
    await cron.pause();
    await cron.enqueue({ handler: 'work' });
    await assertNoMoreRequests(server);
  });

  test('with always, it also lasts for future slots, in a process with nothing due', async (t) => {
    const server = await listen(t);
    const site = liveSite(t);
    const keepAwake = { ...server.keepAwake, always: true };
    const options = { keepAwake, jobs: [{ id: 'job', schedule: NEVER, run() {} }] };
    for (let life = 0; life < 2; life++) {
      const cron = site.start(options);
      server.answer = beacon(cron);
      await cron.runDue();
      server.requests = 0;
      await eventually(() => server.requests > 2);
      await cron.close();
    }
  });

  test('a process that closes with work left has the next one started', async (t) => {
    const server = await listen(t);
    const site = liveSite(t);
    const [begun, closing, done] = [latch(), latch(), latch()];
    const work = async ({ step }) => {
      await step('first', () => begun.resolve() ?? closing);
      done.resolve();
    };
    const options = { keepAwake: server.keepAwake.url, handlers: { work } };
    const [first, next] = [site.start(options), site.start(options)];
    server.answer = beacon(next);
    await first.enqueue({ handler: 'work' });
    await begun;
    await Promise.all([first.close(), closing.resolve(), done]);
    await next.runDue();
    const before = server.requests;
    await next.close();
    assert.equal(server.requests, before);
  });

  for (const retries of [0, 1]) {
    test(`so does one that closes on a hung handler, if that has a retry left: ${retries}`, async (t) => {
      const server = await listen(t);
      server.answer = (_, response) => response.end();
      const end = latch();
      const keepAwake = { ...server.keepAwake, every: '1h' };
      const cron = liveSite(t).start({ keepAwake, handlers: { hang: () => end } });
      const timedOut = new Promise((resolve) => cron.on('timedOut', resolve));
      await cron.enqueue({ handler: 'hang', timeout: 10, retries, retryDelay: '1m' });
      await timedOut;
      await cron.runDue();
      const before = server.requests;
      await cron.close();
      assert.equal(server.requests - before, retries);
      end.resolve();
    });
  }

  for (const waiting of ['the end of a run', 'a delayed task']) {
    test(`it lasts through an outage of the store that holds up ${waiting}`, async (t) => {
      const server = await listen(t);
      const site = scratchSite(t);
      const store = memoryStore();
      let isDown = false;
      const refuse = () => Promise.reject(new Error('The store is down'));
      const get = (real, name) => {
        if (typeof real[name] !== 'function') return real[name];
        return isDown ? refuse : real[name].bind(real);
      };
      const connect = async (member) => new Proxy(await store.connect(member), { get });
      const work = ({ args }) => {
        isDown = args;
      };
      const { keepAwake } = server;
      const cron = site.start({ keepAwake, store: { connect }, handlers: { work } });
      server.answer = beacon(cron);
      const done = latch();
      cron.on('succeeded', done.resolve);
      if (waiting === 'a delayed task') {
        await cron.enqueue({ handler: 'work', args: false, runAt: new Date(site.now + 50) });
        await cron.runDue();
        isDown = true;
        site.now += 50;
      } else await cron.enqueue({ handler: 'work', args: true });
      await eventually(() => server.requests > 15);
      isDown = false;
      await done;
      await assertNoMoreRequests(server);
    });
  }

  test('it reaches its own process, though the host prefers another', async (t) => {
    const server = await listen(t);
    const site = liveSite(t);
    const end = latch();
    const options = { keepAwake: server.keepAwake, handlers: { work: () => end } };
    const [other, working] = [site.start(options), site.start(options)];
    const held = new Set();
    let reached = 0;
    server.answer = (request, response) => {
      if (held.size > 0) return ++reached && beacon(working)(request, response);
      held.add(response.on('close', () => held.delete(response)));
      beacon(other)(request, response);
    };
    await working.enqueue({ handler: 'work' });
    await eventually(() => reached > 2);
    assert.deepEqual(await awakeProblems(working), []);
    end.resolve();
  });

  test('a worker that takes no requests soon stops looking for itself', async (t) => {
    const server = await listen(t);
    const site = liveSite(t);
    const end = latch();
    const web = beacon(site.start({ execute: false }));
    const worker = site.start({ keepAwake: server.keepAwake, handlers: { work: () => end } });
    let plainInRow = 0;
    server.answer = (request, response) => {
      plainInRow = request.headers['x-visitcron-ping'].endsWith('.hold') ? 0 : plainInRow + 1;
      web(request, response);
    };
    await worker.enqueue({ handler: 'work' });
    await eventually(() => plainInRow > 20);
    assert.deepEqual(await awakeProblems(worker), []);
    end.resolve();
  });

  const WRONG = {
    'answers with HTTP 404': () => (_, response) => response.writeHead(404).end(),
    redirects: () => (_, response) => response.writeHead(301, { location: '/b' }).end(),
    'a cache, or by a page': () => (_, response) => response.writeHead(204).end(),
    'beacon of another site': (t) => beacon(liveSite(t).start()),
    'could not be loaded': () => (request) => request.socket.destroy(),
  };
  for (const [cause, answer] of Object.entries(WRONG)) {
    test(`an address that is wrong is an error until it is right: ${cause}`, async (t) => {
      const server = await listen(t);
      const site = liveSite(t);
      const end = latch();
      const cron = site.start({ keepAwake: server.keepAwake, handlers: { work: () => end } });
      const guest = site.start({ guest: true });
      server.answer = answer(t);
      await cron.enqueue({ handler: 'work' });
      await eventually(async () => (await awakeProblems(guest))[0]?.level === 'error');
      assert.match((await awakeProblems(guest))[0].message, new RegExp(cause));
      server.answer = beacon(cron);
      await eventually(async () => (await awakeProblems(guest)).length === 0);
      end.resolve();
    });
  }

  test('an option that is no address is refused or reported', async (t) => {
    const site = liveSite(t);
    for (const keepAwake of [true, '/beacon', {}, { url: 'example.com' }]) {
      assert.throws(() => site.start({ keepAwake }), /"keepAwake" must be the full address/);
    }
    const [problem] = await awakeProblems(site.start({ keepAwake: 'https://exa mple/' }));
    assert.match(problem.message, /"keepAwake" cannot be used/);
  });
});

test('without keepAwake, a stop by the host that leaves work is reported until that is done', async (t) => {
  const site = scratchSite(t);
  const passenger = new EventEmitter().on('exit', () => {});
  globalThis.PhusionPassenger = passenger;
  t.after(() => delete globalThis.PhusionPassenger);
  const handlers = { nap: ({ sleep }) => sleep('nap', '5m') };
  const first = site.start({ handlers });
  await first.enqueue({ handler: 'nap' });
  await first.runDue();
  passenger.emit('exit');
  await first.close();
  const next = site.start({ handlers });
  assert.match((await awakeProblems(next))[0].message, /stopped while work was left.*keepAwake/);
  await site.runAt(site.now + 5 * MINUTE, next);
  assert.deepEqual(await awakeProblems(next), []);
});
