import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Route } from '../../src/routes/route.js';
import { nodeRequest } from './node.js';

export type Handler<Request> = (
  request: Request,
  response: ServerResponse,
  next?: (error: unknown) => void,
) => void;

export function serve<Request extends IncomingMessage>(route: Route<Request>): Handler<Request> {
  type Parsed = Request & { ip?: string; body?: unknown };
  async function answer(request: Parsed, response: ServerResponse) {
    const reply = await route(nodeRequest(request, request, response, request.body));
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
