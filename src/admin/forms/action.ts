import type { ActionInput, ActionSummary } from '../../index.js';
import { Refused } from '../types.js';
import type { Values, Visit } from '../visit.js';
import { filled, withoutGaps } from './fields.js';

const CODE = ['module', 'command', 'script'];

/** Whoever chooses the URL of a capture chooses what is written to its file. */
export const isCode = (action: ActionSummary | null) =>
  action === null || CODE.includes(action.type) || action.capture !== undefined;

export const refuseCode = () =>
  new Refused(
    403,
    'This page may not create or change commands, scripts, module paths or capture files. The site can allow it with allowCode: true.',
  );

export const firstAction = ({ status }: Visit) => (status.handlers.length > 0 ? 'handler' : 'url');

/** It holds no secret, since a summary has none. */
export function valuesOfAction(action: ActionSummary | null): Values {
  if (!action) return {};
  const { type, handler, module, url, method, capture, language } = action;
  return withoutGaps({ does: type, handler, module, url, method, capture, language });
}

/** Every action that the page gives to the API comes from here. For an edit, only what changed. */
export function readAction(
  { allowCode, status }: Visit,
  values: Values,
  edit?: { current: ActionSummary | null; shown: Values },
): ActionInput {
  const does = values.does ?? edit?.shown.does ?? '';
  // The form of a declared job says nothing of its action.
  const isSameKind = edit !== undefined && does === (edit.shown.does ?? '');
  const changed = (name: string) =>
    isSameKind && filled(values, name) === edit.shown[name] ? undefined : filled(values, name);
  const namesCode = [...CODE, 'capture'].some((name) => filled(values, name));
  if (!allowCode && (namesCode || (!isSameKind && CODE.includes(does)))) throw refuseCode();

  const current = isSameKind ? edit.current : null;
  const isCleared = current?.capture !== undefined && values.capture?.trim() === '';
  const capture = isCleared ? (null as never) : changed('capture');
  const readers: Record<string, () => ActionInput> = {
    handler: () => ({ handler: changed('handler') }),
    url: () => ({ ...readRequest(values, changed('url'), changed('method'), current), capture }),
    module: () => ({ module: changed('module') }),
    command: () => ({ command: changed('command'), capture }),
    script: () => ({ script: changed('script') && values.script, language: changed('language') }),
  };
  const action = withoutGaps(Object.hasOwn(readers, does) ? (readers[does]?.() ?? {}) : {});
  if (!isSameKind && !Object.hasOwn(action, does)) {
    throw new Refused(
      400,
      `Say what it does: give its ${does === 'url' ? 'URL' : does || 'action'}.`,
    );
  }
  if (edit && !allowCode && isCode(edit.current) && Object.keys(action).length > 0)
    throw refuseCode();
  if (action.handler !== undefined && !status.handlers.includes(action.handler)) {
    throw new Refused(400, `The site has no handler "${action.handler}".`);
  }
  return action;
}

function readRequest(
  values: Values,
  url: string | undefined,
  method: string | undefined,
  current: ActionSummary | null,
): ActionInput {
  const { password = '' } = values;
  const username = filled(values, 'username') ?? '';
  if (password && !username) throw new Refused(400, 'Give the user name with the password.');
  // Null clears a value. The API itself drops credentials, headers and body when the origin changes.
  const cleared = values.forget ? (null as never) : undefined;
  const body = filled(values, 'body') && values.body;
  return {
    url,
    // GET is the form's default, and a body implies POST.
    method: body && !current && method === 'GET' ? undefined : method,
    auth: username ? { username, password } : cleared,
    headers: readHeaders(filled(values, 'headers')) ?? cleared,
    body: body ?? cleared,
  };
}

function readHeaders(text: string | undefined): Record<string, string> | undefined {
  const lines = text?.split('\n').filter((line) => line.trim() !== '');
  const pairs = lines?.map((line, index) => {
    const colon = line.indexOf(':');
    if (colon > 0) return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    throw new Refused(400, `Write header ${index + 1} as "Name: value".`);
  });
  return pairs && Object.fromEntries(pairs);
}
