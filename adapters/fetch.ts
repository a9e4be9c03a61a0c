// This file is loaded before the site can answer, so it imports only types.

import type {
  AdminOptions,
  AnyCron,
  BeaconOptions,
  SnippetOptions,
  StatusOptions,
} from '../src/routes/index.js';
import type { Handler } from './serve/fetch.js';
import type { HonoContext, PlatformOptions } from './serve/platform.js';
import type { Visits } from './serve/visits.js';

export type { AdminOptions, BeaconOptions, PlatformOptions, SnippetOptions, StatusOptions };

type Incoming = Request | HonoContext;

/** For Hono: `app.use(middleware(cron))`. */
export function middleware(cron: AnyCron, options?: PlatformOptions) {
  const load = prepare('middleware', cron, options);
  const { gate } = cron;
  let visits: Visits | undefined;
  async function follow(context: HonoContext, next: () => Promise<void>) {
    visits ??= load();
    const response = await visits.around([context], () => next().then(() => context.res));
    if (response !== context.res) context.res = response;
  }
  return function visitcron(context: HonoContext, next: () => Promise<void>): Promise<void> {
    return visits?.held === false && !gate.admits() ? next() : follow(context, next);
  };
}

/** The middleware for a plain handler, which takes a `Request` first and gives a `Response`. */
export function withCron<Given extends [Request, ...unknown[]] | [] = [Request]>(
  cron: AnyCron,
  handler: (...given: Given) => Response | Promise<Response>,
  options?: PlatformOptions,
): (...given: Given extends [] ? [Request] : Given) => Response | Promise<Response>;
export function withCron(
  cron: AnyCron,
  handler: (...given: unknown[]) => Response | Promise<Response>,
  options?: PlatformOptions,
) {
  const load = prepare('withCron', cron, options);
  if (typeof handler !== 'function') throw new TypeError('withCron takes a cron, then a handler');
  const { gate } = cron;
  let visits: Visits | undefined;
  function follow(given: unknown[]) {
    visits ??= load();
    return visits.around(given, () => handler(...given));
  }
  return function visitcron(...given: unknown[]) {
    return visits?.held === false && !gate.admits() ? handler(...given) : follow(given);
  };
}

/** A route that triggers and says nothing: for pages that a CDN serves, and for uptime pingers. */
export function beacon(
  cron: AnyCron,
  options: BeaconOptions & PlatformOptions = {},
): Handler<Request> {
  const { waitUntil, budget, ...own } = options;
  const route = routes().beaconRoute(cron, own.wait ? { ...own, budget } : own);
  return served().serve<Request>(route, waitUntil, check('beacon', cron, { waitUntil, budget }));
}

/** A route for monitors, which answers 200 or 503. It is also a trigger. */
export function status<First extends Incoming = Request>(
  cron: AnyCron,
  { waitUntil, budget, ...own }: StatusOptions<First> & PlatformOptions = {},
): Handler<First> {
  const route = routes().statusRoute(cron, own);
  return served().serve(route, waitUntil, check('status', cron, { waitUntil, budget }));
}

/** The admin page, under any path. It throws without `password` or `authorize`. */
export function admin<First extends Incoming = Request>(
  cron: AnyCron,
  options: AdminOptions<First>,
): Handler<First> {
  return served().serve(routes().adminRoute(cron, options));
}

/** HTML that makes a browser call the beacon at `url`. */
export function beaconSnippet(url: string, options?: SnippetOptions): string {
  return routes().snippet(url, options);
}

/** Checks at once, and leaves the loading to the first request. */
function prepare(name: string, cron: AnyCron, options: PlatformOptions | undefined) {
  const budget = check(name, cron, options);
  return () => {
    const { Visits } = require('./serve/visits.js') as typeof import('./serve/visits.js');
    return new Visits(cron.gate, options?.waitUntil, budget);
  };
}

/** Gives the budget in milliseconds. */
function check(name: string, cron: AnyCron, options: PlatformOptions | undefined) {
  if (!cron?.gate) throw new TypeError(`${name} takes the result of createCron()`);
  if (options === undefined) return undefined;
  const { checkOptions, parseBudget } =
    require('../src/routes/options.js') as typeof import('../src/routes/options.js');
  checkOptions(name, cron, options, { waitUntil: ['function'], budget: ['number', 'string'] });
  return parseBudget(options.budget);
}

const routes = () => require('../src/routes/index.js') as typeof import('../src/routes/index.js');
const served = () => require('./serve/fetch.js') as typeof import('./serve/fetch.js');
