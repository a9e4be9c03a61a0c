import * as routes from '../src/routes/index.js';
import { checkOptions, parseBudget } from '../src/routes/options.js';
import { type AnyCron, gateOf } from '../src/routes/route.js';
import { type Handler, serve } from './serve/fetch.js';
import { FetchTriggers } from './serve/fetch-triggers.js';
import type { HonoContext, PlatformOptions, RequestHolder } from './serve/platform.js';

export type { AdminOptions, BeaconOptions, StatusOptions } from '../src/routes/index.js';
export { beaconSnippet, type SnippetOptions } from '../src/routes/snippet.js';
export type { PlatformOptions };

/** For Hono: `app.use(middleware(cron))`. */
export function middleware(cron: AnyCron, options?: PlatformOptions) {
  const triggers = triggersFor('middleware', cron, options);
  async function follow(context: HonoContext, next: () => Promise<void>) {
    const response = await triggers.visit([context], () => next().then(() => context.res));
    if (response !== context.res) context.res = response;
  }
  return function visitcron(context: HonoContext, next: () => Promise<void>): Promise<void> {
    return triggers.canSkip() ? next() : follow(context, next);
  };
}

/** The middleware for a handler that takes a `Request`, or an event with one, and gives a `Response`. */
export function withCron<Args extends [RequestHolder, ...unknown[]] | [] = [Request]>(
  cron: AnyCron,
  handler: (...args: Args) => Response | Promise<Response>,
  options?: PlatformOptions,
): (...args: Args extends [] ? [Request] : Args) => Response | Promise<Response>;
export function withCron(
  cron: AnyCron,
  handler: (...args: unknown[]) => Response | Promise<Response>,
  options?: PlatformOptions,
) {
  const triggers = triggersFor('withCron', cron, options);
  if (typeof handler !== 'function') throw new TypeError('withCron takes a cron, then a handler');
  const follow = (args: unknown[]) => triggers.visit(args, () => handler(...args));
  function visitcron(...args: unknown[]) {
    return triggers.canSkip() ? handler(...args) : follow(args);
  }
  // Deno passes only as many arguments as a handler declares, and the adapter needs two.
  return Object.defineProperty(visitcron, 'length', { value: Math.max(2, handler.length) });
}

/** A route that triggers and says nothing: for pages that a CDN serves, and for uptime pingers. */
export function beacon(
  cron: AnyCron,
  { waitUntil, budget, ...own }: routes.BeaconOptions & PlatformOptions = {},
): Handler<Request> {
  const route = routes.createBeacon(cron, own.wait ? { ...own, budget } : own);
  return serve<Request>(route, triggersFor('beacon', cron, { waitUntil, budget }));
}

/** A route for monitors, which answers 200 or 503. It is also a trigger. */
export function status<First extends RequestHolder | HonoContext = Request>(
  cron: AnyCron,
  { waitUntil, budget, ...own }: routes.StatusOptions<First> & PlatformOptions = {},
): Handler<First> {
  const route = routes.createStatus(cron, own);
  return serve(route, triggersFor('status', cron, { waitUntil, budget }));
}

/** The admin page, under any path. It throws without `password` or `authorize`. */
export function admin<First extends RequestHolder | HonoContext = Request>(
  cron: AnyCron,
  options: routes.AdminOptions<First>,
): Handler<First> {
  return serve(routes.createAdmin(cron, options));
}

function triggersFor(caller: string, cron: AnyCron, options?: PlatformOptions): FetchTriggers {
  const gate = gateOf(cron, caller);
  if (options === undefined) return new FetchTriggers(gate);
  checkOptions(caller, options, { waitUntil: ['function'], budget: ['number', 'string'] });
  return new FetchTriggers(gate, options.waitUntil, parseBudget(options.budget));
}
