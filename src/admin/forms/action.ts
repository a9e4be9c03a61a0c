import type { ActionInput, ActionSummary } from '../../index.js';
import { type Html, html } from '../html.js';
import { Refused } from '../types.js';
import type { Values, Visit } from '../visit.js';
import { type Fields, filled, withoutGaps } from './fields.js';

const CODE = ['module', 'command', 'script'];
const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'];
const KEPT = 'Leave it empty to keep the present one.';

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

/** `current` is given for an edit. */
export function actionFields(visit: Visit, fields: Fields, current?: ActionSummary | null): Html {
  const { allowCode, status } = visit;
  if (current === null || current?.type === 'function') return html``;
  if (current && isCode(current) && !allowCode) {
    return fields.group(
      'What it does',
      html`<p class="wide"><code>${current.text}</code><small>The site does not allow this page to change it.</small></p>`,
    );
  }
  const handlers = [
    ...new Set([...status.handlers, ...(current?.handler ? [current.handler] : [])]),
  ];
  const kinds = {
    ...(handlers.length > 0 && { handler: 'Call a handler' }),
    url: 'Load a URL',
    ...(allowCode && { module: 'Run a module', command: 'Run a command', script: 'Run a script' }),
  };
  const pairs = (names: Iterable<string>) =>
    Array.from(names, (name): [string, string] => [name, name]);
  const kept = (has: unknown) => (has ? KEPT : undefined);
  const url = { when: 'url' };
  const hasSecrets = current?.hasAuth || current?.hasBody || !!current?.headerNames?.length;
  const isOpen = ['username', 'password', 'headers', 'body'].some((name) => fields.values[name]);
  const typed = fields.values.url ?? '';
  return fields.group('What it does', [
    fields.choice('does', 'Kind of action', kinds),
    handlers.length > 0 &&
      fields.select('handler', 'Handler', pairs(handlers), { when: 'handler' }),
    fields.text('url', 'URL', {
      ...url,
      wide: true,
      secret: /^[^/]*\/\/[^/?#]*@/.test(typed),
      example: current?.type === 'url' ? current.text : 'https://example.com/report',
      hint:
        current?.type === 'url'
          ? `${KEPT} Another server gets none of the saved credentials, headers or body.`
          : undefined,
    }),
    html`<details class="wide" data-when="url"${isOpen && html` open`}><summary>Method, credentials, headers and body</summary><div class="fields">${[
      fields.select('method', 'Method', pairs(new Set([...METHODS, current?.method ?? 'GET']))),
      fields.text('username', 'User name', { hint: kept(current?.hasAuth) }),
      fields.text('password', 'Password', { type: 'password', secret: true }),
      fields.area('headers', 'Headers', {
        secret: true,
        example: 'Name: value',
        hint: kept(current?.headerNames?.length) ?? 'One to a line.',
      }),
      fields.area('body', 'Body', { secret: true, hint: kept(current?.hasBody) }),
      hasSecrets &&
        fields.boxes(
          'Saved secrets',
          { forget: 'Forget the credentials, headers and body' },
          'url',
        ),
    ]}</div></details>`,
    allowCode && [
      fields.text('module', 'Module path', {
        when: 'module',
        wide: true,
        example: 'jobs/report.js',
      }),
      fields.text('command', 'Command line', {
        when: 'command',
        wide: true,
        hint: kept(current?.type === 'command'),
      }),
      fields.select(
        'language',
        'Language',
        { javascript: 'JavaScript', vbscript: 'VBScript' },
        { when: 'script' },
      ),
      fields.area('script', 'Script', { when: 'script', hint: kept(current?.type === 'script') }),
      fields.text('capture', 'Capture file', {
        when: 'url command',
        wide: true,
        hint: '>file replaces it with the output, and >>file appends.',
      }),
    ],
  ]);
}

/** Every action that the page gives to the API comes from here. For an edit, only what changed. */
export function readAction(
  { allowCode, status }: Visit,
  values: Values,
  edit?: { current: ActionSummary | null; shown: Values },
): ActionInput {
  const does = values.does ?? edit?.shown.does ?? '';
  const isSameKind = does === edit?.shown.does;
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
  const originOf = (text = '') => URL.canParse(text) && new URL(text).origin;
  const moves = current && url && originOf(url) !== originOf(current.text.split(' ')[1]);
  // Null clears a value. The API itself drops credentials and headers when the origin changes.
  const cleared = values.forget ? (null as never) : undefined;
  const body = filled(values, 'body') && values.body;
  return {
    url,
    // GET is the form's default, and a body implies POST.
    method: body && !current && method === 'GET' ? undefined : method,
    auth: username ? { username, password } : cleared,
    headers: readHeaders(filled(values, 'headers')) ?? cleared,
    body: body ?? (moves ? (null as never) : cleared),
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
