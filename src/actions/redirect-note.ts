import { STATUS_CODES } from 'node:http';
import type { UrlAction } from '../model/action.js';
import type { Outgoing } from './connection.js';
import { carriesSecrets, maskUrl, STARS } from './url-secrets.js';

/** A line for the run's output. It shows where a request ended, and with which method. */
export function describeRedirect(action: UrlAction, status: number, from: Outgoing, to: Outgoing) {
  const line = `HTTP ${status} ${STATUS_CODES[status]}: redirected to ${targetOf(action, to.url)}`;
  if (from.method === to.method) return line;
  const body = from.body ? ', and the body was not sent again' : '';
  return `${line}. The ${from.method} became a ${to.method}${body}.`;
}

/** The server chose the address, and may have put a secret of the request into any part of it. */
function targetOf(action: UrlAction, to: URL): string {
  const isSameOrigin = to.origin === new URL(action.url).origin;
  const query = to.search ? '?…' : '';
  const path = maskUrl(to.origin + to.pathname).slice(to.origin.length, to.origin.length + 200);
  if (!carriesSecrets(action)) return (isSameOrigin ? '' : to.origin) + path + query;
  if (!isSameOrigin) return 'another origin';
  const { url, headers, body, auth } = action;
  const sent = [url.slice(to.origin.length), body, ...Object.values(headers), auth?.password];
  const words = new Set(
    sent
      .join(' ')
      .toLowerCase()
      .match(/[a-z]+/g),
  );
  const isHarmless = (part: string) =>
    /^[a-z._-]{1,24}$/.test(part) && !part.split(/[._-]/).some((word) => words.has(word));
  return path.replace(/[^/]+/g, (part) => (isHarmless(part) ? part : STARS)) + query;
}
