import type { IncomingMessage } from 'node:http';
import type { OutgoingResponse, Route } from '../../src/routes/route.js';
import { nodeRequest } from './node.js';

/** The part of Fastify's request that the routes use. */
export interface FastifyRequest {
  raw: object;
  headers: IncomingMessage['headers'];
  originalUrl: string;
  ip: string;
  body: unknown;
}

interface FastifyReply {
  raw: OutgoingResponse;
  code(status: number): FastifyReply;
  headers(headers: Record<string, string>): FastifyReply;
  send(body: string): unknown;
}

interface Instance {
  removeAllContentTypeParsers(): void;
  addContentTypeParser(
    type: string,
    parser: (request: unknown, body: unknown, done: (error: null) => void) => void,
  ): void;
  all(path: string, handler: (request: never, reply: FastifyReply) => unknown): void;
}

/** Both a plugin, for `register` with a `prefix`, and a route's handler. */
export interface Mountable<Request> {
  (request: Request, reply: object): void;
  (instance: object, options: object, done: (error?: Error) => void): void;
}

export function serve<Request extends FastifyRequest>(route: Route<Request>): Mountable<Request> {
  async function answer(native: Request, reply: FastifyReply) {
    const request = nodeRequest(native, native.raw as IncomingMessage, reply.raw, native.body);
    const { status, headers, body } = await route(request);
    return reply.code(status).headers(headers).send(body);
  }

  return function visitcron(first: object, second: object, done?: () => void) {
    if (done === undefined) return answer(first as Request, second as FastifyReply);
    // Fastify refuses a form unless it has a parser. Within this plugin, bodies are left unread.
    const instance = first as Instance;
    instance.removeAllContentTypeParsers();
    instance.addContentTypeParser('*', (_request, _body, parsed) => parsed(null));
    instance.all('/', answer);
    return done();
  };
}
