import type { ActionInput, ActionSummary } from '../../index.js';
import type { FormValues, PageContext } from '../context.js';
import { HttpError } from '../types.js';
import { ACTION_FIELDS, kindsOf, readField } from './field-controls.js';
import { trimmed, withoutUndefined } from './form.js';

/** The kinds of action that need `allowCode`. */
const CODE = ['module', 'command', 'script'];

/** A URL with a capture file counts, since whoever chooses the URL chooses what is written. */
export const isCode = (action: ActionSummary | null) =>
  action === null || CODE.includes(action.type) || action.capture !== undefined;

export const refuseCode = () =>
  new HttpError(
    403,
    'This page may not create or change commands, scripts, module paths or capture files. The site can allow it with allowCode: true.',
  );

export const firstAction = ({ status }: PageContext) =>
  status.handlers.length > 0 ? 'handler' : 'url';

/** It holds no secret, since a summary has none. */
export function valuesOfAction(action: ActionSummary | null): FormValues {
  if (!action) return {};
  const { type, handler, module, url, method, capture, language } = action;
  return withoutUndefined({ does: type, handler, module, url, method, capture, language });
}

/** Every action that the page gives to the API comes from here. For an edit, only what changed. */
export function readAction(
  context: PageContext,
  values: FormValues,
  edit?: { current: ActionSummary | null; shown: FormValues },
): ActionInput {
  const { allowCode, status } = context;
  const does = values.does ?? edit?.shown.does ?? '';
  // The form of a declared job says nothing of its action.
  const isSameKind = edit !== undefined && does === (edit.shown.does ?? '');
  const changed = (name: string) =>
    isSameKind && trimmed(values, name) === edit.shown[name] ? undefined : trimmed(values, name);
  const namesCode = ACTION_FIELDS.some(({ key }) => trimmed(values, key));
  if (!allowCode && (namesCode || (!isSameKind && CODE.includes(does)))) throw refuseCode();

  const input: Record<string, unknown> = {};
  if (does === 'handler') input.handler = changed('handler');
  if (does === 'url') {
    const current = isSameKind ? edit.current : null;
    Object.assign(input, readRequest(values, changed('url'), changed('method'), current));
  }
  for (const field of ACTION_FIELDS.filter((field) => kindsOf(field).includes(does))) {
    const { key, goesWith } = field;
    const isCleared = isSameKind && goesWith && edit.shown[key] && values[key]?.trim() === '';
    input[key] = isCleared ? null : changed(key) && readField(context, field, values);
  }
  const action: ActionInput = withoutUndefined(input);
  if (!isSameKind && !Object.hasOwn(action, does)) {
    const what = does === 'url' ? 'URL' : does || 'action';
    throw new HttpError(400, `Say what it does: give its ${what}.`);
  }
  if (edit && !allowCode && isCode(edit.current) && Object.keys(action).length > 0)
    throw refuseCode();
  if (action.handler !== undefined && !status.handlers.includes(action.handler)) {
    throw new HttpError(400, `The site has no handler "${action.handler}".`);
  }
  return action;
}

function readRequest(
  values: FormValues,
  url: string | undefined,
  method: string | undefined,
  current: ActionSummary | null,
): ActionInput {
  const { password = '' } = values;
  const username = trimmed(values, 'username') ?? '';
  if (password && !username) throw new HttpError(400, 'Give the user name with the password.');
  // Null clears a value. The API itself drops credentials, headers and body when the origin changes.
  const cleared = values.forget ? (null as never) : undefined;
  const body = trimmed(values, 'body') && values.body;
  return {
    url,
    // GET is the form's default, and a body implies POST.
    method: body && !current && method === 'GET' ? undefined : method,
    auth: username ? { username, password } : cleared,
    headers: readHeaders(trimmed(values, 'headers')) ?? cleared,
    body: body ?? cleared,
  };
}

function readHeaders(text: string | undefined): Record<string, string> | undefined {
  const lines = text?.split('\n').filter((line) => line.trim() !== '');
  const pairs = lines?.map((line, index) => {
    const colon = line.indexOf(':');
    if (colon > 0) return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    throw new HttpError(400, `Write header ${index + 1} as "Name: value".`);
  });
  return pairs && Object.fromEntries(pairs);
}
