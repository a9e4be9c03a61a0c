// This file is loaded before the site can answer, so it imports only types.

import type { Ending } from '../src/gate.js';
import type {
  AdminOptions,
  AnyCron,
  BeaconOptions,
  SnippetOptions,
  StatusOptions,
} from '../src/routes/index.js';
import type { Handler, KoaContext } from './serve/koa.js';

export type { AdminOptions, BeaconOptions, SnippetOptions, StatusOptions };

/** For Koa 2 and 3. */
export function middleware(cron: AnyCron) {
  const gate = cron?.gate;
  if (!gate) throw new TypeError('middleware takes the result of createCron()');
  return function visitcron<Result>(context: { res: Ending }, next: () => Result): Result {
    if (gate.admits()) gate.after(context.res, 'visit');
    return next();
  };
}

/** A route that triggers and says nothing: for pages that a CDN serves, and for uptime pingers. */
export function beacon(cron: AnyCron, options?: BeaconOptions): Handler<KoaContext> {
  return served().serve<KoaContext>(routes().beaconRoute(cron, options));
}

/** A route for monitors, which answers 200 or 503. It is also a trigger. */
export function status<Context extends KoaContext = KoaContext>(
  cron: AnyCron,
  options?: StatusOptions<Context>,
): Handler<Context> {
  return served().serve(routes().statusRoute(cron, options));
}

/** The admin page, under any path. It throws without `password` or `authorize`. */
export function admin<Context extends KoaContext = KoaContext>(
  cron: AnyCron,
  options: AdminOptions<Context>,
): Handler<Context> {
  return served().serve(routes().adminRoute(cron, options));
}

/** HTML that makes a browser call the beacon at `url`. */
export function beaconSnippet(url: string, options?: SnippetOptions): string {
  return routes().snippet(url, options);
}

const routes = () => require('../src/routes/index.js') as typeof import('../src/routes/index.js');
const served = () => require('./serve/koa.js') as typeof import('./serve/koa.js');
