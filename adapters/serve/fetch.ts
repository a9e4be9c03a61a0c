import { parsedBody, readBody } from '../../src/routes/body.js';
import type { Route } from '../../src/routes/route.js';
import type { FetchTriggers } from './fetch-triggers.js';
import { type HonoContext, isHono, platformOf, type RequestHolder } from './platform.js';
import type { Follow } from './response-end.js';

/** It takes Hono's context, or a `Request` or an event that has one, and whatever the host adds. */
export interface Handler<First> {
  (context: HonoContext): Promise<Response>;
  (event: { request: Request }): Promise<Response>;
  (first: First, ...rest: unknown[]): Promise<Response>;
}

/** `triggers` may be left out for a route that is no trigger. */
export function serve<First extends RequestHolder | HonoContext>(
  route: Route<First>,
  triggers?: FetchTriggers,
): Handler<First> {
  // Deno passes only as many arguments as a handler declares.
  return async function visitcron(first: unknown, second?: unknown, ...rest: unknown[]) {
    const native = first as First;
    const platform = platformOf([first, second, ...rest]);
    const { request, incoming } = platform;
    const { method } = request;
    const { pathname, search, host } = new URL(request.url);
    let follow: Follow | undefined;
    let response: Response | undefined;
    try {
      const { status, headers, body } = await route({
        native,
        method,
        url: pathname + search,
        client: incoming?.socket?.remoteAddress ?? '',
        header: (name) => request.headers.get(name) ?? (name === 'host' ? host : undefined),
        body: (limit) => bodyOf(native, request, limit),
        triggerAfter() {
          follow = triggers?.beacon(platform);
        },
      });
      // A copy of the headers, since a server may add to the object that it is given.
      const init = { status, headers: new Headers(headers) };
      response = new Response(method === 'HEAD' ? null : body || null, init);
      // This adds the headers that the site's own middleware has set.
      if (isHono(native)) response = native.newResponse(response.body, response);
    } finally {
      if (follow) response = follow(response);
    }
    return response as Response;
  };
}

async function bodyOf(native: unknown, request: Request, limit: number) {
  if (!request.bodyUsed || !isHono(native)) {
    return request.body ? readBody(request.body.values({ preventCancel: true }), limit) : '';
  }
  // An earlier middleware has read it, and Hono has kept it in the form that was asked for.
  const isForm = request.headers.get('content-type')?.includes('x-www-form-urlencoded');
  const form = isForm ? ([...(await native.req.formData())] as [string, string][]) : null;
  return parsedBody(form ? String(new URLSearchParams(form)) : await native.req.text(), limit);
}
