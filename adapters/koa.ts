import * as routes from '../src/routes/index.js';
import { type AnyCron, gateOf, type OutgoingResponse } from '../src/routes/route.js';
import { type Handler, type KoaContext, serve } from './serve/koa.js';

export type { AdminOptions, BeaconOptions, StatusOptions } from '../src/routes/index.js';
export { beaconSnippet, type SnippetOptions } from '../src/routes/snippet.js';

/** For Koa 2 and 3. */
export function middleware(cron: AnyCron) {
  const gate = gateOf(cron, 'middleware');
  return function visitcron<Result>(
    context: { res: OutgoingResponse },
    next: () => Result,
  ): Result {
    if (gate.admits()) gate.after(context.res, 'visit');
    return next();
  };
}

/** A route that triggers and says nothing: for pages that a CDN serves, and for uptime pingers. */
export function beacon(cron: AnyCron, options?: routes.BeaconOptions): Handler<KoaContext> {
  return serve<KoaContext>(routes.createBeacon(cron, options));
}

/** A route for monitors, which answers 200 or 503. It is also a trigger. */
export function status<Context extends KoaContext = KoaContext>(
  cron: AnyCron,
  options?: routes.StatusOptions<Context>,
): Handler<Context> {
  return serve(routes.createStatus(cron, options));
}

/** The admin page, under any path. It throws without `password` or `authorize`. */
export function admin<Context extends KoaContext = KoaContext>(
  cron: AnyCron,
  options: routes.AdminOptions<Context>,
): Handler<Context> {
  return serve(routes.createAdmin(cron, options));
}
