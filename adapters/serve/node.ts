import type { IncomingMessage } from 'node:http';
import { parsedBody, readBody } from '../../src/routes/body.js';
import type { NodeResponse, RouteRequest } from '../../src/routes/route.js';

/** What a framework on node:http knows of a request, beside the message itself. */
export interface FrameworkRequest<Native> {
  native: Native;
  /** Before any mount path was taken off. */
  url: string | undefined;
  /** By the site's own rule on proxies. */
  ip: string | undefined;
  /** What a body parser has left. */
  parsed: unknown;
}

export function nodeRequest<Native>(
  message: IncomingMessage,
  response: NodeResponse,
  { native, url, ip, parsed }: FrameworkRequest<Native>,
): RouteRequest<Native> {
  return {
    native,
    method: message.method ?? 'GET',
    url: url ?? message.url ?? '/',
    client: ip ?? message.socket.remoteAddress ?? '',
    // HTTP/2 has no Host header.
    header: (name) =>
      (
        message.headers[name] ?? (name === 'host' ? message.headers[':authority'] : undefined)
      )?.toString(),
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
