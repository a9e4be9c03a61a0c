// This file is loaded before the site can answer, so it imports only types.

import type { Ending } from '../src/gate.js';
import type {
  AdminOptions,
  AnyCron,
  BeaconOptions,
  SnippetOptions,
  StatusOptions,
} from '../src/routes/index.js';
import type { FastifyRequest, Mountable } from './serve/fastify.js';

export type { AdminOptions, BeaconOptions, SnippetOptions, StatusOptions };

interface Instance {
  addHook(name: 'onRequest', hook: Hook): unknown;
}

type Hook = (first: object, second: object, done: () => void) => void;

/** For `app.register` or `app.addHook('onRequest', ...)`: Fastify calls both with three arguments. */
export function middleware(cron: AnyCron): Hook {
  const gate = cron?.gate;
  if (!gate) throw new TypeError('middleware takes the result of createCron()');
  const visitcron: Hook = (first, reply, done) => {
    if ((first as Partial<Instance>).addHook !== undefined) {
      (first as Instance).addHook('onRequest', visitcron);
    } else if (gate.admits()) {
      // Through @fastify/middie, the reply is the bare response.
      gate.after((reply as { raw?: Ending }).raw ?? (reply as Ending), 'visit');
    }
    done();
  };
  // Without this, a plugin's hook would apply to no route but the plugin's own.
  return Object.assign(visitcron, { [Symbol.for('skip-override')]: true });
}

/** A route that triggers and says nothing: for pages that a CDN serves, and for uptime pingers. */
export function beacon(cron: AnyCron, options?: BeaconOptions): Mountable<FastifyRequest> {
  return served().serve<FastifyRequest>(routes().beaconRoute(cron, options));
}

/** A route for monitors, which answers 200 or 503. It is also a trigger. */
export function status<Request extends FastifyRequest = FastifyRequest>(
  cron: AnyCron,
  options?: StatusOptions<Request>,
): Mountable<Request> {
  return served().serve(routes().statusRoute(cron, options));
}

/** The admin page, under any path. It throws without `password` or `authorize`. */
export function admin<Request extends FastifyRequest = FastifyRequest>(
  cron: AnyCron,
  options: AdminOptions<Request>,
): Mountable<Request> {
  return served().serve(routes().adminRoute(cron, options));
}

/** HTML that makes a browser call the beacon at `url`. */
export function beaconSnippet(url: string, options?: SnippetOptions): string {
  return routes().snippet(url, options);
}

const routes = () => require('../src/routes/index.js') as typeof import('../src/routes/index.js');
const served = () => require('./serve/fastify.js') as typeof import('./serve/fastify.js');
