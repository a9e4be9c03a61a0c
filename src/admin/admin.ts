import type { Cron } from '../index.js';
import { checkKeys } from '../model/spelling.js';
import { Password } from './password.js';
import { type AdminOptions, type AdminRequest, type AdminResponse, HttpError } from './types.js';

export type { AdminOptions, AdminRequest, AdminResponse };

const OPTION_TYPES = {
  password: 'string',
  authorize: 'function',
  allowCode: 'boolean',
  title: 'string',
};

/** Throws at once without `password` or `authorize`. The handler never rejects. */
export function createAdmin<Request>(
  cron: Cron,
  options: AdminOptions<Request>,
): (request: AdminRequest<Request>) => Promise<AdminResponse> {
  checkSetup(cron, options);
  const { authorize } = options;
  const password = options.password ? new Password(cron, options.password) : null;

  async function admit(request: AdminRequest<Request>): Promise<Record<string, string>> {
    if (authorize && (await authorize(request.native)) !== true) {
      throw new HttpError(403, 'You are not allowed to see this page.');
    }
    return (await password?.check(request)) ?? {};
  }

  let serve: ((request: AdminRequest<Request>) => Promise<AdminResponse>) | undefined;
  return async (request) => {
    let response: AdminResponse;
    try {
      const headers = await admit(request);
      // The pages are loaded for the first person who is admitted, not when the site starts.
      serve ??= (await import('./serve.js')).createServe(cron, options);
      response = await serve(request);
      Object.assign(response.headers, headers);
    } catch (error) {
      response = turnAway(error);
    }
    const body = request.method === 'HEAD' ? '' : response.body;
    return { status: response.status, headers: { ...SECURITY_HEADERS, ...response.headers }, body };
  };
}

const SECURITY_HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
  'content-type': 'text/plain; charset=utf-8',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'x-robots-tag': 'noindex',
};

/** Whoever gets this has not been admitted, so the cause of a fault goes only to the log. */
function turnAway(error: unknown): AdminResponse {
  if (error instanceof HttpError) {
    return { status: error.status, headers: error.headers, body: `${error.message}\n` };
  }
  console.error('visitcron: the admin page could not check a request.', error);
  return { status: 500, headers: {}, body: "Access could not be checked. See the site's log.\n" };
}

function checkSetup(cron: Cron, options: object | undefined): void {
  if (typeof cron?.sign !== 'function') {
    throw new TypeError('admin takes the result of createCron()');
  }
  const given = Object.entries(options ?? {}).filter(([, value]) => value !== undefined);
  if (!given.some(([name, value]) => (name === 'password' || name === 'authorize') && value)) {
    throw new TypeError(
      'admin needs a "password" that is not empty, or an "authorize" function. If the password comes from an environment variable, check that it is set',
    );
  }
  const known = Object.keys(OPTION_TYPES);
  checkKeys(Object.fromEntries(given), known, (name, hint) => {
    const advice = hint || ` The options are ${known.join(', ')}`;
    return new TypeError(`Unknown admin option "${name}".${advice}`);
  });
  for (const [name, value] of given) {
    const type = OPTION_TYPES[name as keyof typeof OPTION_TYPES];
    if (typeof value !== type) throw new TypeError(`The admin option "${name}" must be a ${type}`);
    if (name === 'password' && value === '') throw new TypeError('The admin "password" is empty');
  }
}
