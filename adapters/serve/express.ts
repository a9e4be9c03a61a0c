import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Route } from '../../src/routes/route.js';
import { nodeRequest } from './node.js';

export type Handler<Request> = (
  request: Request,
  response: ServerResponse,
  next?: (error: unknown) => void,
) => void;

/** What Express and its body parsers add to a request. */
interface ExpressFields {
  originalUrl?: string;
  ip?: string;
  body?: unknown;
}

export function serve<Request extends IncomingMessage>(route: Route<Request>): Handler<Request> {
  async function answer(native: Request & ExpressFields, response: ServerResponse) {
    const { originalUrl: url, ip, body: parsed } = native;
    const reply = await route(nodeRequest(native, response, { native, url, ip, parsed }));
    response.statusCode = reply.status;
    for (const [name, value] of Object.entries(reply.headers)) {
      // The site's own middleware may have set cookies.
      if (name === 'set-cookie') response.appendHeader(name, value);
      else response.setHeader(name, value);
    }
    response.end(reply.body);
  }

  return function visitcron(request, response, next) {
    answer(request, response).catch((error) => {
      if (next) return next(error);
      console.error('visitcron: a route could not answer.', error);
      response.statusCode = 500;
      response.end();
    });
  };
}
