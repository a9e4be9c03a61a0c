import { createServer } from 'node:http';
import Router from '@koa/router';
import express from 'express';
import Fastify, { type FastifyRequest } from 'fastify';
import { type Context, Hono } from 'hono';
import Koa from 'koa';
import { createCron, type RunContext } from 'visitcron';
import * as forExpress from 'visitcron/express';
import * as forFastify from 'visitcron/fastify';
import * as forFetch from 'visitcron/fetch';
import * as forKoa from 'visitcron/koa';

const cron = createCron({
  context: { name: 'site' },
  handlers: { mail: ({ args }: RunContext<{ to: string }, { name: string }>) => args.to },
});
const password = process.env.PASSWORD;

const app = express();
app.use(forExpress.middleware(cron));
app.get('/beacon', forExpress.beacon(cron, { wait: true, budget: '20s' }));
app.get('/status', forExpress.status(cron));
app.use('/a', forExpress.admin(cron, { password }));
app.use('/b', forExpress.admin(cron, { authorize: (request: express.Request) => request.secure }));
app.use('/c', forExpress.admin(cron, { authorize: (request) => request.headers.cookie }));
express.Router().all('/status', forExpress.status(cron, { details: true }));
createServer(forExpress.beacon(cron));
createServer((request, response) => forExpress.middleware(cron)(request, response));
// @ts-expect-error admin needs its options
forExpress.admin(cron);
// @ts-expect-error it takes a cron
forExpress.middleware({});

const koa = new Koa();
const koaBeacon = forKoa.beacon(cron);
koa.use(forKoa.middleware(cron));
koa.use((ctx, next) => (ctx.path === '/beacon' ? koaBeacon(ctx) : next()));
koa.use(forKoa.admin(cron, { authorize: (ctx: Koa.Context) => ctx.state.isAdmin }));
new Router()
  .get('/status', forKoa.status(cron))
  .all('/ops', forKoa.admin(cron, { authorize: (ctx: Koa.Context) => ctx.secure }));

const fastify = Fastify();
fastify.register(forFastify.middleware(cron));
fastify.addHook('onRequest', forFastify.middleware(cron));
fastify.get('/beacon', forFastify.beacon(cron));
fastify.register(forFastify.status(cron), { prefix: '/status' });
fastify.register(forFastify.admin(cron, { password }), { prefix: '/a' });
fastify.register(forFastify.admin(cron, { authorize: (request: FastifyRequest) => request.id }), {
  prefix: '/b',
});
Fastify({ http2: true }).register(forFastify.middleware(cron)).get('/', forFastify.status(cron));

const hono = new Hono<{ Variables: { isAdmin: boolean } }>();
hono.use(forFetch.middleware(cron, { budget: '20s' }));
hono.use('*', forFetch.middleware(cron));
hono.get('/beacon', forFetch.beacon(cron));
hono.get('/status', forFetch.status(cron));
hono.all('/a', forFetch.admin(cron, { password }));
hono.all('/b', forFetch.admin(cron, { authorize: (c: Context) => c.get('isAdmin') }));

class RicherRequest extends Request {
  readonly geo = 'here';
}
type Params = { params: Promise<{ id: string }> };
type RouteHandler = (request: RicherRequest, route: Params) => Response | Promise<Response>;
declare function waitUntil(work: Promise<unknown>): void;

export const handlers: RouteHandler[] = [
  forFetch.withCron(cron, (request: RicherRequest, _route: Params) => new Response(request.geo)),
  forFetch.withCron(cron, async (request) => new Response(request.url), { waitUntil }),
  forFetch.withCron(cron, () => new Response()),
  forFetch.beacon(cron, { waitUntil }),
  forFetch.admin(cron, { authorize: (request) => request.headers.has('x-admin') }),
];
export const answer = forFetch.withCron(cron, () => new Response())(new Request('http://site/'));
// @ts-expect-error a handler gives a response
forFetch.withCron(cron, () => 'text');
