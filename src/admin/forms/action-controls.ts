import type { ActionSummary } from '../../index.js';
import type { PageContext } from '../context.js';
import { type Html, html } from '../html.js';
import { isCode } from './action.js';
import { ACTION_FIELDS, control, kindsOf } from './field-controls.js';
import { asChoices, type Form } from './form.js';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'];
const KEPT = 'Leave it empty to keep the present one.';

/** `current` is given for an edit. */
export function actionControls(
  context: PageContext,
  form: Form,
  current?: ActionSummary | null,
): Html {
  const { allowCode, status } = context;
  if (current === null || current?.type === 'function') return html``;
  if (current && isCode(current) && !allowCode) {
    const note = html`<small>The site does not allow this page to change it.</small>`;
    return form.group(
      'What it does',
      html`<p class="wide"><code>${current.text}</code>${note}</p>`,
    );
  }
  const handlers = [...new Set(status.handlers.concat(current?.handler ?? []))];
  const kinds = {
    ...(handlers.length > 0 && { handler: 'Call a handler' }),
    url: 'Load a URL',
    ...(allowCode && { module: 'Run a module', command: 'Run a command', script: 'Run a script' }),
  };
  const kept = (has: unknown) => (has ? KEPT : undefined);
  const hasSecrets = current?.hasAuth || current?.hasBody || !!current?.headerNames?.length;
  const isOpen = ['username', 'password', 'headers', 'body'].some((name) => form.values[name]);
  const typed = form.values.url ?? '';
  const moving = `${KEPT} Another server gets none of the saved credentials, headers or body.`;
  return form.group('What it does', [
    form.choice('does', 'Kind of action', kinds),
    handlers.length > 0 &&
      form.select('handler', 'Handler', asChoices(handlers), { when: 'handler' }),
    form.text('url', 'URL', {
      when: 'url',
      wide: true,
      secret: /^[^/]*\/\/[^/?#]*@/.test(typed),
      example: current?.type === 'url' ? current.text : 'https://example.com/report',
      hint: current?.type === 'url' ? moving : undefined,
    }),
    html`<details class="wide" data-when="url"${isOpen && html` open`}><summary>Method, credentials, headers and body</summary><div class="fields">${[
      form.select('method', 'Method', asChoices(new Set([...METHODS, current?.method ?? 'GET']))),
      form.text('username', 'User name', { hint: kept(current?.hasAuth) }),
      form.text('password', 'Password', { type: 'password', secret: true }),
      form.area('headers', 'Headers', {
        secret: true,
        example: 'Name: value',
        hint: kept(current?.headerNames?.length) ?? 'One to a line.',
      }),
      form.area('body', 'Body', { secret: true, hint: kept(current?.hasBody) }),
      hasSecrets &&
        form.boxes('Saved secrets', { forget: 'Forget the credentials, headers and body' }, 'url'),
    ]}</div></details>`,
    allowCode &&
      ACTION_FIELDS.map((field) => {
        // A stored command or script may hold a secret, so the form does not show it.
        const isKept = current?.type === field.key && !(field.key in current);
        const when = kindsOf(field).join(' ');
        return control(form, field, isKept ? { when, hint: KEPT } : { when });
      }),
  ]);
}
