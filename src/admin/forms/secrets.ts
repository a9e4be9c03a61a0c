// A form never shows a saved secret. An empty control keeps it, and only a tick forgets it.

import { listed } from '../../format.js';
import type { ActionInput, ActionSummary } from '../../index.js';
import { originOf, STARS } from '../../tools.js';
import type { FormValues } from '../context.js';
import { readJson } from './field-controls.js';
import { FormError } from './refusal.js';
import { trimmed } from './values.js';

export interface SavedSecret {
  /** The name of the box that forgets it. */
  box: string;
  /** Such as "the header X-Key". */
  words: string;
}

/** In hexadecimal, since body parsers take dots and brackets in a name apart. */
const boxOf = (name: string) => `forget_${Buffer.from(name).toString('hex')}`;

export function savedSecrets(action: ActionSummary | null | undefined): SavedSecret[] {
  const named = (what: string, names: string[] = []) =>
    names.map((name) => ({ box: boxOf(name), words: `the ${what} ${name}` }));
  return [
    ...(action?.hasAuth ? [{ box: 'forgetLogin', words: 'the user name and password' }] : []),
    ...named('header', action?.headerNames),
    ...(action?.hasBody ? [{ box: 'forgetBody', words: 'the body' }] : []),
    ...named('variable', action?.envNames),
  ];
}

const forgets = (values: FormValues, box: string) => Boolean(values.forget || values[box]);

/** The cron takes null to clear a value. */
const clearedIf = (isForgotten: boolean) => (isForgotten ? (null as never) : undefined);

/** The login, headers and body of a request. `url` is given only if it is new. */
export function readRequestSecrets(
  values: FormValues,
  url: string | undefined,
  current: ActionSummary | null,
): ActionInput {
  const typed = readPairs(values, 'headers', ':', (name) => name.toLowerCase());
  const body = trimmed(values, 'body') && values.body;
  const isRetyped = (name: string) => typed.has(name.toLowerCase());
  const origin = originOf(url);
  const moves = !!current && !!origin && origin !== originOf(current.url ?? current.maskedUrl);
  if (moves) {
    const left = savedSecrets({
      ...current,
      hasAuth: current.hasAuth && !trimmed(values, 'username') && !url?.includes('@'),
      hasBody: current.hasBody && !body,
      headerNames: current.headerNames?.filter((name) => !isRetyped(name)),
    }).filter(({ box }) => !forgets(values, box));
    if (left.length > 0) throw refusalOfMove(left);
  }
  const saved = moves ? null : current;
  return {
    auth: readLogin(values, saved),
    headers: mergePairs(values, typed, saved?.headerNames, isRetyped),
    body: body ?? clearedIf(forgets(values, 'forgetBody')),
  };
}

/** All the secrets that go for good if the action becomes one of another kind. Empty if none. */
export function secretsInWords(action: ActionSummary | null | undefined): string {
  const inAddress = action?.maskedUrl ? ['the secrets in the URL'] : [];
  return listed([...inAddress, ...savedSecrets(action).map(({ words }) => words)]);
}

/** One key press can change the kind of action, so that alone must not forget a secret. */
export function checkChangeOfKind(values: FormValues, current: ActionSummary | null): void {
  const lost = secretsInWords(current);
  if (!lost || values.forgetAction) return;
  const advice = 'Choose the former kind again, or tick that this is meant.';
  throw new FormError('does', `Another kind of action would forget ${lost} for good. ${advice}`);
}

function refusalOfMove(secrets: SavedSecret[]): FormError {
  const list = listed(secrets.map(({ words }) => words));
  const advice = 'Type what it needs again, and tick the rest to be forgotten.';
  return new FormError('url', `This is another server, which would not get ${list}. ${advice}`);
}

function readLogin(values: FormValues, saved: ActionSummary | null): ActionInput['auth'] {
  const isForgotten = forgets(values, 'forgetLogin');
  const typed = trimmed(values, 'username');
  if (!typed && !values.password) return clearedIf(isForgotten && !!saved?.hasAuth);
  const kept = saved?.hasAuth && !isForgotten ? STARS : undefined;
  const username = typed ?? kept;
  const password = values.password || (values.noPassword ? '' : kept);
  if (username === undefined) {
    throw new FormError('username', 'Give the user name that goes with the password.');
  }
  // A browser empties a password after Back, which is easy to overlook.
  if (password === undefined) {
    throw new FormError('password', 'Give the password, or tick that the login has none.');
  }
  return { username, password };
}

/** A command's variables, as lines or, for values with line breaks, as JSON. */
export function readEnv(values: FormValues, current: ActionSummary | null): ActionInput['env'] {
  const text = trimmed(values, 'env');
  const typed: Pairs = text?.startsWith('{')
    ? new Map(Object.entries(Object(readJson(text, 'env'))).map((pair) => [pair[0], pair as Pair]))
    : readPairs(values, 'env', '=');
  return mergePairs(values, typed, current?.envNames, (name) => typed.has(name));
}

type Pair = [name: string, value: string];
type Pairs = Map<string, Pair>;

/** Reads lines such as `Name: value`. Names with the same `keyOf` are one name. */
function readPairs(
  values: FormValues,
  control: string,
  mark: string,
  keyOf = (name: string) => name,
) {
  const pairs: Pairs = new Map();
  for (const [index, line] of (values[control] ?? '').split('\n').entries()) {
    if (line.trim() === '') continue;
    const at = line.indexOf(mark);
    const name = line.slice(0, Math.max(0, at)).trim();
    const form = mark === ':' ? 'Name: value' : 'NAME=value';
    if (!name) throw new FormError(control, `Write line ${index + 1} as "${form}".`);
    if (pairs.has(keyOf(name))) {
      throw new FormError(control, `Line ${index + 1} repeats a name. Give each name once.`);
    }
    pairs.set(keyOf(name), [name, line.slice(at + 1).trim()]);
  }
  return pairs;
}

/** What was typed, added to the saved values that are not forgotten. Undefined if that is no change. */
function mergePairs(
  values: FormValues,
  typed: Pairs,
  savedNames: string[] | undefined,
  isRetyped: (name: string) => boolean,
): Record<string, string> | undefined {
  const saved = savedNames ?? [];
  const kept = saved.filter((name) => !isRetyped(name) && !forgets(values, boxOf(name)));
  if (typed.size === 0 && kept.length === saved.length) return undefined;
  return Object.fromEntries([...kept.map((name) => [name, STARS]), ...typed.values()]);
}
