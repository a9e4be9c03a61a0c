import type { IncomingMessage } from 'node:http';
import { parsedBody, readBody } from '../../src/routes/body.js';
import type { OutgoingResponse, RouteRequest } from '../../src/routes/route.js';

/** What Express, Koa and Fastify each put on their request or context. */
interface FrameworkRequest {
  /** Before any mount path was taken off. */
  originalUrl?: string;
  /** By the site's own rule on proxies. */
  ip?: string;
}

/** `parsed` is what a body parser has left. */
export function nodeRequest<Native extends FrameworkRequest>(
  native: Native,
  message: IncomingMessage,
  response: OutgoingResponse,
  parsed: unknown,
): RouteRequest<Native> {
  const { headers } = message;
  return {
    native,
    method: message.method ?? 'GET',
    url: native.originalUrl ?? message.url ?? '/',
    client: native.ip ?? message.socket.remoteAddress ?? '',
    // HTTP/2 has no Host header.
    header: (name) =>
      (headers[name] ?? (name === 'host' ? headers[':authority'] : undefined))?.toString(),
    triggerAfter: (gate) => gate.after(response, 'beacon'),
    async body(limit) {
      // Some parsers set an empty body without reading, so only the stream can tell.
      if (message.readableEnded) return parsedBody(parsed, limit);
      const body = await readBody(message.iterator({ destroyOnReturn: false }), limit);
      // The rest is thrown away, so that the sender gets as far as reading the refusal.
      message.resume();
      return body;
    },
  };
}
