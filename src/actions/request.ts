import { request as http, type IncomingMessage } from 'node:http';
import { request as https } from 'node:https';
import type { ActionCall, UrlAction } from '../model/action.js';

/** One request in a chain of redirects. */
interface Hop {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: string | null;
}

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  ENOTFOUND: 'its name was not found',
  ETIMEDOUT: 'the connection timed out',
};

/**
 * Resolves with the last response of a chain of redirects. It is not built on `fetch`, which
 * refuses some ports and gives up after five minutes. No error quotes what a server sent.
 */
export async function requestUrl(action: UrlAction, call: ActionCall): Promise<IncomingMessage> {
  const { signal } = call.run;
  let hop = firstHop(action);
  const origin = hop.url.origin;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(hop, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      const target = hop.url.origin === origin ? origin : `The site to which ${origin} redirects`;
      throw new Error(`${target} could not be loaded: ${causeOf(error)}.`);
    });
    const { statusCode = 0, headers } = response;
    call.setCode(statusCode);
    if (!REDIRECTS.includes(statusCode) || headers.location === undefined) return response;
    response.destroy();
    hop = redirect(hop, statusCode, headers.location, origin);
  }
  throw new Error(`${origin} redirected more than ${MAX_REDIRECTS} times. Look for a loop.`);
}

/** Follows no redirect, and rejects with Node's own error. With `unref` the process may end meanwhile. */
export function requestOnce(action: UrlAction, signal: AbortSignal, how?: 'unref') {
  return send(firstHop(action), signal, how);
}

/**
 * An error's message may quote a header or a redirect's host. Its code does not. A host with
 * several addresses fails with an AggregateError, which has a member for each.
 */
export function causeOf(error: unknown): string {
  const { code, name, errors } = error as NodeJS.ErrnoException & Partial<AggregateError>;
  if (errors?.length) return [...new Set(errors.map(causeOf))].join(', ');
  return code && CAUSES[code] ? `${CAUSES[code]} (${code})` : (code ?? name);
}

function firstHop({ url, method, headers: given, body, auth }: UrlAction): Hop {
  const headers = Object.fromEntries(
    Object.entries(given).map(([name, value]) => [name.toLowerCase(), value]),
  );
  if (auth) {
    const pair = Buffer.from(`${auth.username}:${auth.password}`);
    headers.authorization = `Basic ${pair.toString('base64')}`;
  }
  if (body !== null) headers['content-length'] = String(Buffer.byteLength(body));
  return { url: new URL(url), method: method.toUpperCase(), headers, body };
}

function send(
  { url, method, headers, body }: Hop,
  signal: AbortSignal,
  how?: 'unref',
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    (url.protocol === 'https:' ? https : http)(url, {
      method,
      headers: { 'user-agent': 'visitcron', accept: '*/*', ...headers },
      // A connection of its own: it has no idle timeout, and does not wait behind the site's.
      agent: false,
      signal,
    })
      .on('socket', (socket) => how && socket.unref())
      .on('response', resolve)
      .on('error', reject)
      // Node closes the connection, with no error, when a server switches protocols.
      .on('close', () => reject({ code: 'ECONNRESET' }))
      .end(body === null ? undefined : Buffer.from(body));
  });
}

function redirect(from: Hop, status: number, location: string, origin: string): Hop {
  // Node reads a header as Latin-1, and servers write addresses in UTF-8.
  const address = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`);
  const url = URL.canParse(address, from.url.href) ? new URL(address, from.url) : null;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new Error(`${origin} redirected to something that is not an HTTP address.`);
  }
  url.username = '';
  url.password = '';

  const becomesGet =
    status === 303 ? from.method !== 'HEAD' : status < 303 && from.method === 'POST';
  const [method, body] = becomesGet ? ['GET', null] : [from.method, from.body];
  if (url.origin === from.url.origin) {
    const kept = Object.entries(from.headers).filter(
      ([name]) => !(becomesGet && name.startsWith('content-')),
    );
    return { url, method, body, headers: Object.fromEntries(kept) };
  }
  if (!body) return { url, method, body: null, headers: {} };
  throw new Error(
    `${origin} redirected to another origin, to which the body is not sent since it may hold ` +
      'credentials. Give the job the final address.',
  );
}
