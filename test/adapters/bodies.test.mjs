// What the admin page is given of a request, behind each body parser and behind none.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import formbody from '@fastify/formbody';
import { getRequestListener } from '@hono/node-server';
import { bodyParser } from '@koa/bodyparser';
import express5 from 'express';
import express4 from 'express4';
import Fastify from 'fastify';
import { Hono } from 'hono';
import Koa from 'koa';
import mount from 'koa-mount';
import { serve as forExpress } from '../../adapters/serve/express.ts';
import { serve as forFastify } from '../../adapters/serve/fastify.ts';
import { serve as forFetch } from '../../adapters/serve/fetch.ts';
import { serve as forKoa } from '../../adapters/serve/koa.ts';
import { listen } from './servers.mjs';

async function echo({ method, url, header, body }) {
  const given = await body(1000);
  const fields = typeof given === 'string' ? Object.fromEntries(new URLSearchParams(given)) : given;
  return {
    status: given === null ? 413 : 200,
    headers: { 'content-type': 'application/json', 'set-cookie': 'ours=1' },
    body: JSON.stringify({ method, url, host: header('host'), fields }),
  };
}

const STACKS = {};
for (const [name, express] of Object.entries({ 'Express 4': express4, 'Express 5': express5 })) {
  const parsers = {
    'no parser': [],
    json: [express.json()],
    urlencoded: [express.urlencoded({ extended: false })],
    'extended urlencoded': [express.urlencoded({ extended: true })],
    text: [express.text({ type: '*/*' })],
    raw: [express.raw({ type: '*/*' })],
  };
  const session = (_request, response, next) => response.cookie('theirs', '1') && next();
  for (const [parser, before] of Object.entries(parsers)) {
    STACKS[`${name}, ${parser}`] = () =>
      express().use(session, before).use('/ops', forExpress(echo));
  }
}
for (const [parser, before] of Object.entries({ 'no parser': [], bodyparser: [bodyParser()] })) {
  STACKS[`Koa, ${parser}`] = () => {
    const app = new Koa().use((ctx, next) => ctx.cookies.set('theirs', '1') && next());
    for (const step of [...before, mount('/ops', forKoa(echo))]) app.use(step);
    return app.callback();
  };
}
const FASTIFY = {
  'no parser': (app) => app.register(forFastify(echo), { prefix: '/ops' }),
  formbody: (app) => app.register(formbody).register(forFastify(echo), { prefix: '/ops' }),
  'formbody and a handler': (app) => app.register(formbody).all('/ops', forFastify(echo)),
};
for (const [parser, add] of Object.entries(FASTIFY)) {
  STACKS[`Fastify, ${parser}`] = async () => {
    const app = Fastify().addHook('onRequest', async (_request, reply) => {
      reply.header('set-cookie', 'theirs=1');
    });
    await add(app).ready();
    return app.routing;
  };
}
for (const parser of ['no parser', 'parseBody', 'formData', 'text', 'arrayBuffer']) {
  STACKS[`Hono, ${parser}`] = () => {
    const app = new Hono().use(async (c, next) => {
      c.header('set-cookie', 'theirs=1');
      await c.req[parser]?.();
      await next();
    });
    return getRequestListener(app.all('/ops', forFetch(echo)).fetch);
  };
}

for (const [name, build] of Object.entries(STACKS)) {
  test(`${name}: a form arrives whole, and a large one is refused`, async (t) => {
    const { origin, get } = await listen(t, await build());
    const post = (body, more) => get('/ops?page=jobs', { method: 'POST', body, ...more });
    const fields = { id: 'Grüße & 100% +1', schedule: '*/5 * * * *' };
    const response = await post(new URLSearchParams(fields));
    const { host } = new URL(origin);
    assert.deepEqual(await response.json(), {
      method: 'POST',
      url: '/ops?page=jobs',
      host,
      fields,
    });
    const cookies = response.headers.getSetCookie().map((cookie) => cookie.split('=')[0]);
    assert.deepEqual(cookies.sort(), ['ours', 'theirs']);

    const large = new URLSearchParams({ id: 'x'.repeat(50_000) });
    assert.equal((await post(large)).status, 413);
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const chunked = new Blob([String(large)]).stream();
    assert.equal((await post(chunked, { headers, duplex: 'half' })).status, 413);
    assert.deepEqual((await (await post('', { headers })).json()).fields, {});
  });
}
