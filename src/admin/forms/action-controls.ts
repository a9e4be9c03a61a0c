import type { ActionSummary } from '../../index.js';
import { STARS } from '../../tools.js';
import type { PageContext } from '../context.js';
import { type Content, type Html, html } from '../ui/html.js';
import { isCode } from './action.js';
import { ACTION_FIELDS, control, kindsOf } from './field-controls.js';
import { asChoices, type Form } from './form.js';
import { savedSecrets, secretsInWords } from './secrets.js';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'];
const KEPT = 'Leave it empty to keep the saved one.';

type Current = ActionSummary | undefined;

/** The section "What it does". For an edit, `current` is the job's action. */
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
  const secrets = secretsInWords(current);
  const asksToForget = secrets && (form.isAtFault('does') || form.values.forgetAction);
  return form.group('What it does', [
    form.choice('does', 'Kind of action', kinds),
    asksToForget &&
      form.boxes('former', 'If the kind changes', { forgetAction: `Forget ${secrets} for good` }),
    handlers.length > 0 &&
      form.select('handler', 'Handler', asChoices(handlers), { when: 'handler' }),
    requestControls(form, current?.type === 'url' ? current : undefined),
    allowCode && codeControls(form, current),
  ]);
}

function requestControls(form: Form, current: Current): Content {
  const kept = (has: unknown) => (has ? KEPT : undefined);
  const boxes = savedSecrets(current).map(({ box }) => box);
  const typed = ['username', 'password', 'headers', 'body', 'forget', ...boxes];
  // A move to another server is refused at the URL, but the boxes that allow it are folded away.
  if (boxes.length > 0 && form.isAtFault('url')) typed.push('url');
  if (form.isAtFault('method')) typed.push('method');
  return [
    form.text('url', 'URL', {
      when: 'url',
      wide: true,
      example: 'https://example.com/report',
      hint: current?.maskedUrl && `Each ${STARS} keeps a saved secret.`,
    }),
    form.folded('Method, credentials, headers and body', 'url', typed, [
      form.select('method', 'Method', asChoices(new Set([...METHODS, current?.method ?? 'GET']))),
      form.text('username', 'User name', { hint: kept(current?.hasAuth) }),
      form.text('password', 'Password', { type: 'password', hint: kept(current?.hasAuth) }),
      (form.isAtFault('password') || form.values.noPassword) &&
        form.boxes('login', 'Login', { noPassword: 'It has no password' }),
      form.area('headers', 'Headers', {
        example: 'Name: value',
        hint: linesHint(current?.headerNames),
      }),
      form.area('body', 'Body', {
        hint: kept(current?.hasBody) ?? 'With a body, GET becomes POST.',
      }),
      forgetBoxes(form, current),
    ]),
  ];
}

function codeControls(form: Form, current: Current): Content {
  return ACTION_FIELDS.map((field) => {
    const when = kindsOf(field).join(' ');
    if (field.key === 'env') {
      const options = { when, example: 'NAME=value', hint: linesHint(current?.envNames) };
      return [
        control(form, field, options),
        current?.type === 'command' && forgetBoxes(form, current),
      ];
    }
    // A stored command or script may hold a secret, so the form does not show it.
    const isKept = current?.type === field.key && !(field.key in current);
    if (!isKept) return control(form, field, { when });
    return control(form, field, { when, hint: KEPT, example: current.text });
  });
}

const linesHint = (saved: string[] = []) =>
  saved.length === 0
    ? 'One to a line.'
    : `One to a line. They are added to the saved ones (${saved.join(', ')}), or replace one of the same name.`;

function forgetBoxes(form: Form, current: Current): Content {
  const boxes = savedSecrets(current).map(({ box, words }): [string, string] => [
    box,
    `Forget ${words}`,
  ]);
  if (boxes.length === 0) return null;
  if (boxes.length > 1) boxes.push(['forget', 'Forget all of these']);
  const hint = 'What is forgotten or replaced is gone for good. Reset does not bring it back.';
  return form.boxes('secrets', 'Saved secrets', boxes, { when: current?.type, hint });
}
