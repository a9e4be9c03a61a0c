import type { IncomingMessage } from 'node:http';
import * as routes from '../src/routes/index.js';
import { type AnyCron, gateOf, type OutgoingResponse } from '../src/routes/route.js';
import { type Handler, serve } from './serve/express.js';

export type { AdminOptions, BeaconOptions, StatusOptions } from '../src/routes/index.js';
export { beaconSnippet, type SnippetOptions } from '../src/routes/snippet.js';

/** For Express 4 and 5, Connect and plain node:http, where `next` may be left out. */
export function middleware(cron: AnyCron) {
  const gate = gateOf(cron, 'middleware');
  return function visitcron(
    _request: unknown,
    response: OutgoingResponse,
    next?: () => void,
  ): void {
    if (gate.admits()) gate.after(response, 'visit');
    next?.();
  };
}

/** A route that triggers and says nothing: for pages that a CDN serves, and for uptime pingers. */
export function beacon(cron: AnyCron, options?: routes.BeaconOptions): Handler<IncomingMessage> {
  return serve<IncomingMessage>(routes.createBeacon(cron, options));
}

/** A route for monitors, which answers 200 or 503. It is also a trigger. */
export function status<Request extends IncomingMessage = IncomingMessage>(
  cron: AnyCron,
  options?: routes.StatusOptions<Request>,
): Handler<Request> {
  return serve(routes.createStatus(cron, options));
}

/** The admin page, under any path. It throws without `password` or `authorize`. */
export function admin<Request extends IncomingMessage = IncomingMessage>(
  cron: AnyCron,
  options: routes.AdminOptions<Request>,
): Handler<Request> {
  return serve(routes.createAdmin(cron, options));
}
