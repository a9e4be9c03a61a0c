import type { ActionInput, ActionSummary } from '../../index.js';
import { STARS } from '../../tools.js';
import type { FormValues, PageContext } from '../context.js';
import { HttpError } from '../http-error.js';
import { ACTION_FIELDS, kindsOf, readField } from './field-controls.js';
import { FormError } from './refusal.js';
import { checkChangeOfKind, readEnv, readRequestSecrets } from './secrets.js';
import { trimmed, withoutUndefined } from './values.js';

/** The kinds of action that need `allowCode`. */
const CODE = ['module', 'command', 'script'];

/**
 * Whether a change to the action needs `allowCode`. That includes a URL with a capture file, since
 * whoever chooses the URL chooses what is written.
 */
export const isCode = (action: ActionSummary | null) =>
  action === null || CODE.includes(action.type) || action.capture !== undefined;

export const codeRefusal = () =>
  new HttpError(
    403,
    'This page may not create or change commands, scripts, module paths or capture files. The site can allow it with allowCode: true.',
  );

export const firstAction = ({ status }: PageContext) =>
  status.handlers.length > 0 ? 'handler' : 'url';

/** The form's values for an action. They hold no secret, since a summary has none. */
export function valuesOfAction(
  { allowCode }: PageContext,
  action: ActionSummary | null,
): FormValues {
  if (!action) return {};
  const { type, handler, module, url = action.maskedUrl, method, capture, language } = action;
  const cwd = allowCode ? action.cwd : undefined;
  return withoutUndefined({ does: type, handler, module, url, method, cwd, capture, language });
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
  if (!allowCode && (namesCode || (!isSameKind && CODE.includes(does)))) throw codeRefusal();

  const current = isSameKind ? edit.current : null;
  const input: Record<string, unknown> = {};
  if (does === 'handler') input.handler = changed('handler');
  if (does === 'url') {
    Object.assign(input, readRequest(values, changed('url'), changed('method'), current));
  }
  for (const field of ACTION_FIELDS.filter((field) => kindsOf(field).includes(does))) {
    const { key, goesWith } = field;
    const isCleared = isSameKind && goesWith && edit.shown[key] && values[key]?.trim() === '';
    if (key === 'env') input.env = readEnv(values, current);
    else input[key] = isCleared ? null : changed(key) && readField(context, field, values);
  }
  const action: ActionInput = withoutUndefined(input);
  if (!isSameKind && !Object.hasOwn(action, does)) {
    throw new FormError(does || 'does', 'This is needed to say what it does.');
  }
  if (edit && !allowCode && isCode(edit.current) && Object.keys(action).length > 0) {
    throw codeRefusal();
  }
  if (action.handler !== undefined && !status.handlers.includes(action.handler)) {
    throw new FormError('handler', `The site has no handler "${action.handler}".`);
  }
  if (edit && !isSameKind) checkChangeOfKind(values, edit.current);
  return action;
}

function readRequest(
  values: FormValues,
  url: string | undefined,
  method: string | undefined,
  current: ActionSummary | null,
): ActionInput {
  if (!current && url?.includes(STARS)) {
    throw new FormError('url', `It has ${STARS} in the place of a secret. Give the real value.`);
  }
  const secrets = readRequestSecrets(values, url, current);
  // GET is the form's default, and a body implies POST.
  const isImplied = secrets.body && !current && method === 'GET';
  return { url, method: isImplied ? undefined : method, ...secrets };
}
