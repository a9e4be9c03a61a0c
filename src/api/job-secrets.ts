// What an edit does to the secrets of a job's action: it keeps them unseen, or drops them for good.
import { mapSecrets, originOf, STARS, secretsOfUrl } from '../actions/url-secrets.js';
import { fault, isPlain } from '../definitions/checks.js';
import type { Action, UrlAction } from '../model/action.js';
import type { ActionInput } from '../model/task-input.js';

type Values = Readonly<Record<string, string>>;

/** The action, if it is a request to the same server as `url`. */
const ifSameServer = (action: Action | null, url: string): UrlAction | null =>
  action?.type === 'url' && originOf(action.url) === originOf(url) ? action : null;

function header(headers: Values | undefined, name: string): string | undefined {
  const entries = Object.entries(headers ?? {});
  return entries.find(([other]) => other.toLowerCase() === name.toLowerCase())?.[1];
}

const variable = (env: Values | undefined, name: string) =>
  env && Object.hasOwn(env, name) ? env[name] : undefined;

const nothingSaved = (field: string) =>
  fault(field, `has ${STARS}, but no saved value can take its place. Give the real value.`);

/** Puts the stored value in the place of each `***`. A secret never follows to another server. */
export function withKeptSecrets<Input extends ActionInput>(
  input: Input,
  stored: Action | null,
): Input {
  if (!isPlain(input)) return input;
  const { url, auth, headers, env }: ActionInput = input;
  const request = ifSameServer(stored, String(url ?? (stored?.type === 'url' && stored.url)));
  const fill = (field: string, given: unknown, saved: (name: string) => string | undefined) => {
    if (!isPlain(given) || !Object.values(given).includes(STARS)) return null;
    const entries = Object.entries(given).map(([name, value]) => {
      const real = value === STARS ? saved(name) : value;
      if (value === STARS && real === undefined) throw nothingSaved(field);
      return [name, real];
    });
    return { [field]: Object.fromEntries(entries) };
  };
  return {
    ...input,
    ...(String(url).includes(STARS) && { url: unmaskUrl(String(url).trim(), request) }),
    ...fill('auth', auth, (name) => variable(request?.auth ?? undefined, name)),
    ...fill('headers', headers, (name) => header(request?.headers, name)),
    ...fill('env', env, (name) => variable(stored?.type === 'command' ? stored.env : {}, name)),
  };
}

function unmaskUrl(url: string, stored: UrlAction | null): string {
  const given = secretsOfUrl(url);
  const saved = stored ? secretsOfUrl(stored.url) : [];
  const stars = given.filter(({ secret }) => secret === STARS);
  if (stars.length !== url.split(STARS).length - 1) throw nothingSaved('url');
  const count = (all: typeof given, name: string | null) =>
    all.filter((each) => each.name === name).length;
  // With more or fewer of a name, nothing tells which is meant.
  if (stars.some(({ name }) => count(given, name) !== count(saved, name))) {
    throw nothingSaved('url');
  }
  return mapSecrets(url, (secret, name) => {
    const [own] = saved.splice(saved.findIndex((each) => each.name === name) >>> 0, 1);
    return secret === STARS && own ? own.secret : secret;
  });
}

/**
 * The action to which `reset` goes back, once an edit has made `edited` of `first`. It has no secret
 * that the edit dropped or replaced, so the store no longer holds that one.
 */
export function withoutDroppedSecrets(first: Action, edited: Action): Action {
  const followed = (values: Values, now: (name: string) => string | undefined) =>
    Object.fromEntries(
      Object.keys(values).flatMap((name) => {
        const kept = now(name);
        return kept === undefined ? [] : [[name, kept]];
      }),
    );
  if (first.type === 'command' && first.env) {
    const { env: before, ...rest } = first;
    const now = edited.type === 'command' ? edited.env : {};
    const env = followed(before, (name) => variable(now, name));
    return Object.keys(env).length > 0 ? { ...rest, env } : rest;
  }
  if (first.type !== 'url') return first;
  const request = ifSameServer(edited, first.url);
  // An address is of no use without its secret, so there is nothing to go back to.
  if (secretsOfUrl(first.url).some(({ secret }) => !isIn(request, secret))) return edited;
  return {
    ...first,
    auth: first.auth && (request?.auth ?? null),
    body: first.body === null ? null : (request?.body ?? null),
    headers: followed(first.headers, (name) => header(request?.headers, name)),
  };
}

const isIn = (request: UrlAction | null, secret: string) =>
  !!request && secretsOfUrl(request.url).some((each) => each.secret === secret);
