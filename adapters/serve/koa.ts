import type { IncomingMessage } from 'node:http';
import type { OutgoingResponse, Route } from '../../src/routes/route.js';
import { nodeRequest } from './node.js';

/** The part of Koa's context that the routes use. */
export interface KoaContext {
  req: IncomingMessage;
  res: OutgoingResponse;
  request: object;
  originalUrl: string;
  ip: string;
  status: number;
  body: unknown;
  set(name: string, value: string): void;
  append(name: string, value: string): void;
}

/** It answers every request that it is given, and never calls `next`. */
export type Handler<Context> = (context: Context, next?: unknown) => Promise<void>;

export function serve<Context extends KoaContext>(route: Route<Context>): Handler<Context> {
  return async function visitcron(native) {
    const parsed = (native.request as { body?: unknown }).body;
    const { status, headers, body } = await route(
      nodeRequest(native, native.req, native.res, parsed),
    );
    native.status = status;
    for (const [name, value] of Object.entries(headers)) {
      native[name === 'set-cookie' ? 'append' : 'set'](name, value);
    }
    native.body = body;
  };
}
