import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import Fastify from 'fastify';
import { admin, beacon, middleware, status } from '../../adapters/fastify.ts';
import { at, notingJob, scratchSite } from '../support/site.mjs';
import { listen } from './servers.mjs';

const WAYS = {
  register: (app, cron) => app.register(middleware(cron)),
  'an awaited register': async (app, cron) => void (await app.register(middleware(cron))),
  'an onRequest hook': (app, cron) => app.addHook('onRequest', middleware(cron)),
  'a preHandler hook': (app, cron) => app.addHook('preHandler', middleware(cron)),
  'an onResponse hook': (app, cron) => app.addHook('onResponse', middleware(cron)),
};

for (const [name, add] of Object.entries(WAYS)) {
  test(`added by ${name}, it covers earlier, later, nested and missing routes`, async (t) => {
    const site = scratchSite(t);
    const cron = site.start({ jobs: [notingJob('hourly', '@hourly')] });
    await cron.ready();
    const app = Fastify();
    app.get('/earlier', async () => 'hello');
    await app.register(async (child) => child.get('/nested', async () => 'hello'));
    await add(app, cron);
    app.get('/later', async () => 'hello');
    await app.ready();
    const { text } = await listen(t, app.routing);
    for (const [index, path] of ['/earlier', '/nested', '/later', '/missing'].entries()) {
      site.now = at(`${13 + index}:00`);
      await Promise.all([once(cron, 'succeeded'), text(path)]);
      await cron.runDue();
    }
    site.now = at('20:00');
    await Promise.all([once(cron, 'succeeded'), app.inject('/later')]);
    assert.equal((await cron.runs()).length, 5);
  });
}

test("the routes also serve as handlers, and as plugins leave the site's parsers alone", async (t) => {
  const cron = scratchSite(t).start({ handlers: { mail() {} } });
  const app = Fastify();
  app.get('/beacon', beacon(cron));
  app.get('/status', status(cron));
  app.register(admin(cron, { authorize: ({ query }) => query.who === 'me' }), { prefix: '/ops' });
  app.post('/echo', async ({ body }) => body);
  const code = async (url) => (await app.inject(url)).statusCode;
  const urls = ['/beacon', '/status', '/ops?who=me', '/ops/?who=me', '/ops?who=you'];
  assert.deepEqual(await Promise.all(urls.map(code)), [204, 200, 200, 200, 403]);
  const echoed = await app.inject({ method: 'POST', url: '/echo', payload: { a: 1 } });
  assert.deepEqual(echoed.json(), { a: 1 });
});
