// The same small site on each framework. It has the middleware, /beacon, /wait (a beacon that works
// first), /status, /details, /ops/cron (the admin page), /page and /events.
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { PassThrough, Readable } from 'node:stream';
import { getRequestListener } from '@hono/node-server';
import Router from '@koa/router';
import connect from 'connect';
import express5 from 'express';
import express4 from 'express4';
import Fastify from 'fastify';
import { Hono } from 'hono';
import Koa3 from 'koa';
import mount from 'koa-mount';
import Koa2 from 'koa2';
import * as forExpress from '../../adapters/express.ts';
import * as forFastify from '../../adapters/fastify.ts';
import * as forFetch from '../../adapters/fetch.ts';
import * as forKoa from '../../adapters/koa.ts';

export const visitor = new AsyncLocalStorage();
export const PASSWORD = 'open sesame';

const routesOf = ({ beacon, status, admin }, cron) => ({
  '/beacon': beacon(cron),
  '/wait': beacon(cron, { wait: true }),
  '/status': status(cron),
  '/details': status(cron, { details: true }),
  '/ops/cron': admin(cron, { password: PASSWORD }),
});

function eventStream() {
  const stream = new PassThrough();
  stream.write('data: hello\n\n');
  return stream;
}

const pathOf = (url) => new URL(url, 'http://site').pathname;

const connectLike = (make) => (cron, page) => {
  const app = make();
  app.use(forExpress.middleware(cron));
  for (const [path, route] of Object.entries(routesOf(forExpress, cron))) app.use(path, route);
  app.use('/events', (_request, response) => eventStream().pipe(response));
  app.use('/page', (_request, response, next) => page().then((text) => response.end(text), next));
  app.use((_error, _request, response, _next) => response.writeHead(500).end());
  return app;
};

function plainHttp(cron, page) {
  const visit = forExpress.middleware(cron);
  const routes = routesOf(forExpress, cron);
  return (request, response) => {
    visit(request, response);
    const path = pathOf(request.url);
    if (routes[path]) return routes[path](request, response);
    if (path === '/events') return eventStream().pipe(response);
    page().then(
      (text) => response.end(text),
      () => response.writeHead(500).end(),
    );
  };
}

const KOA_MOUNTS = {
  mount: (path, route) => mount(path, route),
  router: (path, route) => new Router().all(path, route).routes(),
  bare: (path, route) => (ctx, next) => (ctx.path === path ? route(ctx, next) : next()),
};

const koa = (Koa, how) => (cron, page) => {
  const app = Object.assign(new Koa(), { silent: true });
  app.use(forKoa.middleware(cron));
  for (const [path, route] of Object.entries(routesOf(forKoa, cron))) {
    app.use(KOA_MOUNTS[how](path, route));
  }
  app.use(async (ctx) => {
    ctx.body = ctx.path === '/events' ? eventStream() : await page();
  });
  return app.callback();
};

async function fastify(cron, page) {
  const app = Fastify();
  app.register(forFastify.middleware(cron));
  for (const [prefix, route] of Object.entries(routesOf(forFastify, cron))) {
    app.register(route, { prefix });
  }
  app.get('/events', async () => eventStream());
  app.get('/page', () => page());
  await app.ready();
  return app.routing;
}

const events = () =>
  new Response(Readable.toWeb(eventStream()), { headers: { 'content-type': 'text/event-stream' } });

function hono(cron, page) {
  const app = new Hono();
  app.use(forFetch.middleware(cron));
  for (const [path, route] of Object.entries(routesOf(forFetch, cron))) app.all(path, route);
  app.get('/events', events);
  app.get('/page', async (c) => c.text(await page()));
  app.onError((_error, c) => c.text('', 500));
  return getRequestListener(app.fetch);
}

/** The handler is given nothing of Node's, as on other runtimes. */
function plainFetch(cron, page) {
  const routes = routesOf(forFetch, cron);
  const handler = forFetch.withCron(cron, async (request) => {
    const path = pathOf(request.url);
    return path === '/events' ? events() : new Response(await page());
  });
  return getRequestListener((request) => (routes[pathOf(request.url)] ?? handler)(request));
}

export const FRAMEWORKS = {
  'Express 4': connectLike(express4),
  'Express 5': connectLike(express5),
  Connect: connectLike(connect),
  'node:http': plainHttp,
  'Koa 2 with koa-mount': koa(Koa2, 'mount'),
  'Koa 3 with @koa/router': koa(Koa3, 'router'),
  'Koa 3 with a test of the path': koa(Koa3, 'bare'),
  Fastify: fastify,
  Hono: hono,
  'a fetch handler': plainFetch,
};

/** Serves on loopback until the test ends, with each request in a visitor's async context. */
export async function listen(t, listener) {
  const responses = [];
  const server = createServer((request, response) => {
    responses.push(response);
    visitor.run('a visitor', listener, request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => {
    server.closeAllConnections();
    server.close();
  });
  const origin = `http://127.0.0.1:${server.address().port}`;
  const get = (path, init) => fetch(origin + path, init);
  const text = async (path, init) => (await get(path, init)).text();
  return { origin, responses, get, text };
}
