// This file is loaded before the site can answer, so it imports only types.

import type { IncomingMessage } from 'node:http';
import type { Ending } from '../src/gate.js';
import type {
  AdminOptions,
  AnyCron,
  BeaconOptions,
  SnippetOptions,
  StatusOptions,
} from '../src/routes/index.js';
import type { Handler } from './serve/express.js';

export type { AdminOptions, BeaconOptions, SnippetOptions, StatusOptions };

/** For Express 4 and 5, Connect and plain node:http, where `next` may be left out. */
export function middleware(cron: AnyCron) {
  const gate = cron?.gate;
  if (!gate) throw new TypeError('middleware takes the result of createCron()');
  return function visitcron(_request: unknown, response: Ending, next?: () => void): void {
    if (gate.admits()) gate.after(response, 'visit');
    next?.();
  };
}

/** A route that triggers and says nothing: for pages that a CDN serves, and for uptime pingers. */
export function beacon(cron: AnyCron, options?: BeaconOptions): Handler<IncomingMessage> {
  return served().serve<IncomingMessage>(routes().beaconRoute(cron, options));
}

/** A route for monitors, which answers 200 or 503. It is also a trigger. */
export function status<Request extends IncomingMessage = IncomingMessage>(
  cron: AnyCron,
  options?: StatusOptions<Request>,
): Handler<Request> {
  return served().serve(routes().statusRoute(cron, options));
}

/** The admin page, under any path. It throws without `password` or `authorize`. */
export function admin<Request extends IncomingMessage = IncomingMessage>(
  cron: AnyCron,
  options: AdminOptions<Request>,
): Handler<Request> {
  return served().serve(routes().adminRoute(cron, options));
}

/** HTML that makes a browser call the beacon at `url`. */
export function beaconSnippet(url: string, options?: SnippetOptions): string {
  return routes().snippet(url, options);
}

const routes = () => require('../src/routes/index.js') as typeof import('../src/routes/index.js');
const served = () => require('./serve/express.js') as typeof import('./serve/express.js');
