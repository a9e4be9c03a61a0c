import type { IncomingMessage } from 'node:http';
import type { ActionCall, UrlAction } from '../model/action.js';
import { describeNetworkError, type Outgoing, send } from './connection.js';
import { hasLogin, isSentOn, leadsToLogin } from './redirect-faults.js';
import { describeRedirect } from './redirect-note.js';
import { PUBLIC_HEADER } from './url-secrets.js';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

interface FinalResponse {
  response: IncomingMessage;
  /** Set if a redirect has dropped the login. The run's output has it too. */
  warning: string | null;
}

/**
 * Resolves with the last response of a chain of redirects. It is not built on `fetch`, which
 * refuses some ports and gives up after five minutes. No error quotes what a server sent.
 */
export async function requestUrl(action: UrlAction, call: ActionCall): Promise<FinalResponse> {
  const { signal } = call.run;
  let request = firstRequest(action);
  const asked = request.url;
  const { origin } = asked;
  let warning: string | null = null;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(request, { signal, unref: false }).catch((error: unknown) => {
      signal.throwIfAborted();
      const target =
        request.url.origin === origin ? origin : `The site to which ${origin} redirects`;
      throw new Error(`${target} could not be loaded: ${describeNetworkError(error)}.`);
    });
    const { statusCode = 0, headers } = response;
    call.setCode(statusCode);
    if (!REDIRECTS.includes(statusCode) || headers.location === undefined)
      return { response, warning };
    response.destroy();
    const next = redirect(request, statusCode, headers.location, origin);
    call.run.log(describeRedirect(action, statusCode, request, next));
    if (hasLogin(request) && !hasLogin(next)) {
      warning = droppedLogin(request.url, next.url);
      if (isSentOn(statusCode, request, next)) throw new Error(warning);
      call.run.log(warning);
    }
    if (leadsToLogin(asked, next.url)) {
      throw new Error(
        `${origin} redirected to a login page, so it did not accept the request. Check the job's ` +
          'credentials, or give it an address that needs no session.',
      );
    }
    request = next;
  }
  throw new Error(`${origin} redirected more than ${MAX_REDIRECTS} times. Look for a loop.`);
}

/** Follows no redirect, and rejects with an error for `describeNetworkError`. With `unref` the process may end meanwhile. */
export function requestOnce(action: UrlAction, signal: AbortSignal, how?: 'unref') {
  return send(firstRequest(action), { signal, unref: how === 'unref' });
}

function droppedLogin(from: URL, to: URL): string {
  const isUpgrade = to.origin === `https://${from.host}`;
  return (
    `${from.origin} redirected to ${isUpgrade ? to.origin : 'another origin'}, to which the login ` +
    'and the headers were not sent. If it needs them, give the job the final address.'
  );
}

function firstRequest({ url, method, headers: given, body, auth }: UrlAction): Outgoing {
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

function redirect(from: Outgoing, status: number, location: string, origin: string): Outgoing {
  // Node reads a header as Latin-1, and servers write addresses in UTF-8.
  const address = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`);
  const url = URL.canParse(address, from.url.href) ? new URL(address, from.url) : null;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new Error(`${origin} redirected to something that is not an HTTP address.`);
  }
  url.username = '';
  url.password = '';

  const becomesGet = pointsAtResult(from, status, url);
  const [method, body] = becomesGet ? ['GET', null] : [from.method, from.body];
  const isSameOrigin = url.origin === from.url.origin;
  if (body && !isSameOrigin) {
    throw new Error(
      `${origin} redirected to another origin, to which the body is not sent since it may hold ` +
        'credentials. Give the job the final address.',
    );
  }
  const headers = Object.entries(from.headers).filter(([name]) => {
    if (becomesGet && name.startsWith('content-')) return false;
    return isSameOrigin || (name !== 'host' && PUBLIC_HEADER.test(name));
  });
  return { url, method, body, headers: Object.fromEntries(headers) };
}

/**
 * Whether the server has acted on the request, and points at the result. A POST that it has only
 * sent on to a new address has not been acted on, and a GET in its place would seem to succeed.
 */
function pointsAtResult({ method, url: from }: Outgoing, status: number, to: URL): boolean {
  if (status === 303) return method !== 'HEAD';
  const hasMoved =
    to.origin !== from.origin && to.pathname + to.search === from.pathname + from.search;
  return status === 302 && method === 'POST' && !hasMoved;
}
