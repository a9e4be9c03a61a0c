import type { ActionSummary } from '../../index.js';
import { type Html, html } from '../html.js';
import type { Visit } from '../visit.js';
import { isCode } from './action.js';
import type { Fields } from './fields.js';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'];
const KEPT = 'Leave it empty to keep the present one.';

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
