// For each framework: its smallest site, behind either the adapter or a lone clock comparison.
import { once } from 'node:events';

const HOST = '127.0.0.1';
const dueAt = Date.now() + 86_400_000;

function lookAtClock() {
  if (Date.now() >= dueAt) throw new Error('The benchmark has run for a day');
}

export const clockOnly = {
  express(_request, _response, next) {
    lookAtClock();
    next();
  },
  koa(_context, next) {
    lookAtClock();
    return next();
  },
};
// Fastify's hooks have the shape of Express's middleware, and Hono's middleware that of Koa's.
clockOnly.fastify = clockOnly.express;
clockOnly.fetch = clockOnly.koa;

export async function portOf(server) {
  if (!server.listening) await once(server, 'listening');
  return server.address().port;
}

/**
 * Each resolves with its port. With no cron, the site only reads the clock. With `access`, the
 * admin page is at /admin.
 */
export const frameworks = {
  async Express(cron, access) {
    const { default: express } = await import('express');
    const { middleware, admin } = await import('visitcron/express');
    const app = express().use(cron ? middleware(cron) : clockOnly.express);
    if (access) app.use('/admin', admin(cron, access));
    app.get('/', (_request, response) => response.send('Hello'));
    return portOf(app.listen(0, HOST));
  },
  async Koa(cron, access) {
    const { default: Koa } = await import('koa');
    const { middleware, admin } = await import('visitcron/koa');
    const app = new Koa().use(cron ? middleware(cron) : clockOnly.koa);
    if (access) app.use(admin(cron, access));
    app.use((context) => {
      context.body = 'Hello';
    });
    return portOf(app.listen(0, HOST));
  },
  async Fastify(cron, access) {
    const { default: fastify } = await import('fastify');
    const { middleware, admin } = await import('visitcron/fastify');
    const app = fastify().addHook('onRequest', cron ? middleware(cron) : clockOnly.fastify);
    if (access) app.register(admin(cron, access), { prefix: '/admin' });
    app.get('/', (_request, reply) => void reply.send('Hello'));
    await app.listen({ port: 0, host: HOST });
    return portOf(app.server);
  },
  async Hono(cron, access) {
    const { Hono } = await import('hono');
    const { serve } = await import('@hono/node-server');
    const { middleware, admin } = await import('visitcron/fetch');
    const app = new Hono().use(cron ? middleware(cron) : clockOnly.fetch);
    if (access) app.all('/admin', admin(cron, access));
    app.get('/', (context) => context.text('Hello'));
    return portOf(serve({ fetch: app.fetch, port: 0, hostname: HOST }));
  },
};
