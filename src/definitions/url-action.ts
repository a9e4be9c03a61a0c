// No message here shows a URL, a password or a header's value.
import { unescape as percentDecode } from 'node:querystring';
import type { UrlAction } from '../model/action.js';
import { show } from '../schedule/error.js';
import { FieldError, fault, isPlain, kindOf, type RawInput, text } from './checks.js';
import { parseCapture } from './paths.js';

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** With `current`, the keys that `input` leaves out keep their values. */
export function parseUrlAction(input: RawInput, folder: string, current?: UrlAction): UrlAction {
  const url = parseUrl(input.url ?? current?.url);
  const written = takeCredentials(url);
  // What was meant for one server must not reach another.
  const secrets = current && new URL(current.url).origin === url.origin ? current : undefined;
  const given = input.body === undefined ? secrets?.body : input.body;
  const body = given == null ? null : text(given, 'body');
  return {
    type: 'url',
    url: url.href,
    method: parseMethod(input.method, body, current),
    headers: input.headers === undefined ? (secrets?.headers ?? {}) : parseHeaders(input.headers),
    body,
    auth: input.auth === undefined ? (written ?? secrets?.auth ?? null) : parseAuth(input.auth),
    capture: parseCapture(input.capture, folder, current?.capture),
  };
}

function parseUrl(value: unknown): URL {
  const written = value instanceof URL ? value.href : text(value, 'url').trim();
  if (!/^https?:\/\//i.test(written)) {
    throw fault('url', 'must start with http:// or https://.');
  }
  if (URL.canParse(written)) return new URL(written);
  throw fault(
    'url',
    'is not valid. Check its host and port, and percent-encode any / ? or # in its password.',
  );
}

function takeCredentials(url: URL): UrlAction['auth'] {
  if (url.username === '' && url.password === '') return null;
  const auth = { username: percentDecode(url.username), password: percentDecode(url.password) };
  url.username = '';
  url.password = '';
  return parseAuth(auth);
}

function parseMethod(value: unknown, body: string | null, current?: UrlAction): string {
  const kept = current?.method ?? 'GET';
  const implied = kept === 'GET' && body !== null ? 'POST' : kept;
  const method = value === undefined ? implied : text(value, 'method').toUpperCase();
  if (!TOKEN.test(method) || method === 'CONNECT') {
    throw fault('method', `${show(method)} is not usable. Try GET or POST.`);
  }
  if (body !== null && (method === 'GET' || method === 'HEAD')) {
    throw new FieldError('body', `a ${method} request has no body. Use POST, or drop body.`);
  }
  return method;
}

function parseHeaders(value: unknown): Record<string, string> {
  if (value === null) return {};
  if (!isPlain(value)) {
    throw fault('headers', `must be a plain object, not ${kindOf(value)}.`);
  }
  const headers = Object.entries(value).map(([name, content], index) => {
    // A bad name is not shown: it may be a whole "Name: secret" line.
    if (!TOKEN.test(name)) {
      throw new FieldError(
        'headers',
        `the name of header ${index + 1} is not a valid header name.`,
      );
    }
    if (typeof content === 'string' && HEADER_VALUE.test(content)) return [name, content];
    throw new FieldError('headers', `header ${show(name)} must be one line of Latin-1 text.`);
  });
  return Object.fromEntries(headers);
}

function parseAuth(value: unknown): UrlAction['auth'] {
  if (value === null) return null;
  const { username, password } = value as RawInput;
  if (typeof username !== 'string' || typeof password !== 'string') {
    throw fault('auth', 'must be { username, password }, both of them strings.');
  }
  if (username.includes(':')) {
    throw new FieldError('auth', 'auth.username cannot hold a colon in Basic authentication.');
  }
  return { username, password };
}
