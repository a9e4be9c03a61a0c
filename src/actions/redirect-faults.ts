// Redirects after which a 2xx answer would not mean that the work was done.
import type { Outgoing } from './connection.js';
import { PUBLIC_HEADER } from './url-secrets.js';

const LOGIN_PATH =
  /\/((wp-|user_?|admin_?)?(log|sign)[_-]?(in|on)|sso|sessions?\/new|(oauth2?|connect)\/(.+\/)?(auth|authorize))(\/index)?(\.\w+)?\/?(;.*)?$/i;
const LOGIN_HOST = /^(log-?in|sign-?in|sso)\./;
/** The parameters in which login pages keep the address to go back to. */
const WAY_BACK = /^(next|continue|destination|callback_?url|(return|redirect)_?(to|url|uri)?)$/i;

export const hasLogin = ({ headers }: Outgoing) =>
  Object.keys(headers).some((name) => !PUBLIC_HEADER.test(name) && !name.startsWith('content-'));

/** A job that asks for a login page, as a monitor may, is not surprised by one. */
export function leadsToLogin(asked: URL, to: URL): boolean {
  if (LOGIN_PATH.test(asked.pathname) || pathOf(to) === pathOf(asked)) return false;
  const leadsBack = ([name, value]: [string, string]) =>
    WAY_BACK.test(name) &&
    URL.canParse(value, asked.href) &&
    value.includes('/') &&
    pathOf(new URL(value, asked)) === pathOf(asked);
  return (
    LOGIN_PATH.test(to.pathname) ||
    (to.host !== asked.host && LOGIN_HOST.test(to.host)) ||
    [...to.searchParams].some(leadsBack)
  );
}

/**
 * Whether the request itself is to be made at the new address, where it needs its login as much.
 * Otherwise the server has seen the login and points at a result, such as a signed download.
 */
export function isSentOn(status: number, from: Outgoing, to: Outgoing): boolean {
  const isRead = to.method === 'GET' || to.method === 'HEAD';
  const isSame = pathOf(to.url) === pathOf(from.url) && to.url.search === from.url.search;
  return status === 301 || status === 308 || !isRead || isSame;
}

const pathOf = ({ pathname }: URL) => pathname.replace(/\/$/, '');
