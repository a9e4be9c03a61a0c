import type { Cron } from '../index.js';
import { checkOptions } from '../routes/options.js';
import {
  type AnyCron,
  gateOf,
  type Reply,
  type Route,
  type RouteRequest,
  UNCACHEABLE,
} from '../routes/route.js';
import { Password } from './access/password.js';
import { HttpError } from './http-error.js';
import type { AdminOptions } from './options.js';

const OPTION_TYPES = {
  password: ['string', 'function'],
  authorize: ['function'],
  allowCode: ['boolean'],
  title: ['string'],
};
const SECURITY_HEADERS = {
  ...UNCACHEABLE,
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
  'content-type': 'text/plain; charset=utf-8',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
};

/** Throws at once without `password` or `authorize`. The route never rejects. */
export function createAdmin<Request>(
  cron: AnyCron,
  options: AdminOptions<Request>,
): Route<Request> {
  gateOf(cron, 'admin');
  if (!options?.password && !options?.authorize) {
    throw new TypeError(
      'admin needs a "password" that is not empty, or an "authorize" function. If the password comes from an environment variable, give a function that reads it, or check that it is set',
    );
  }
  checkOptions('admin', options, OPTION_TYPES);
  if (options.password === '') throw new TypeError('The admin "password" is empty');
  const { authorize } = options;
  const login = new Password(cron as Cron);
  /** Form tokens are tied to the password, so this is made anew when the password changes. */
  let pages: { password: string | undefined; serve: Route<Request> } | undefined;

  async function passwordFor(request: Request): Promise<string | undefined> {
    if (typeof options.password !== 'function') return options.password;
    const password = await options.password(request);
    if (typeof password === 'string' && password !== '') return password;
    throw new HttpError(503, 'This page is closed, since the site has no password set for it.');
  }

  async function answer(request: RouteRequest<Request>): Promise<Reply> {
    if (authorize && (await authorize(request.native)) !== true) {
      throw new HttpError(403, 'You are not allowed to see this page.');
    }
    const password = await passwordFor(request.native);
    const cookie = password === undefined ? {} : await login.check(request, password);
    // The pages are loaded for the first person who is admitted, not when the site starts.
    const { createServe } = await import('./serve.js');
    if (pages === undefined || pages.password !== password) {
      pages = { password, serve: createServe(cron as Cron, { ...options, password }) };
    }
    const reply = await pages.serve(request);
    return { ...reply, headers: { ...reply.headers, ...cookie } };
  }

  return async (request) => {
    const { status, headers, body } = await answer(request).catch(turnAway);
    const sent = request.method === 'HEAD' ? '' : body;
    return { status, headers: { ...SECURITY_HEADERS, ...headers }, body: sent };
  };
}

/** Whoever gets this has not been admitted, so the cause of a fault goes only to the log. */
function turnAway(error: unknown): Reply {
  if (error instanceof HttpError) {
    return { status: error.status, headers: error.headers, body: `${error.message}\n` };
  }
  console.error('visitcron: the admin page could not check a request.', error);
  return { status: 500, headers: {}, body: "Access could not be checked. See the site's log.\n" };
}
