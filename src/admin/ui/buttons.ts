import { here, type PageContext } from '../context.js';
import type { OperationName } from '../operations/operation.js';
import { type Content, type Html, html } from './html.js';

export const hiddenInput = (name: string, value: string) =>
  html`<input type="hidden" name="${name}" value="${value}">`;

/** A form that is sent to this page, with the token that shows where it came from. */
export const postForm = (context: PageContext, content: Content, attributes?: Html) =>
  html`<form method="post" action="${here(context)}"${attributes}>
    ${hiddenInput('token', context.token)}${content}
  </form>`;

/** A list has many buttons alike, so a screen reader is told what each acts on. */
const ariaLabel = (label: string, target: string) =>
  target && html` aria-label="${label} ${target}"`;

/** The id that a button acts on. Further fields say what the page showed of it. */
export type Target = string | { target: string; [field: string]: string };

/** A form of one button. */
export function button(
  context: PageContext,
  operation: OperationName,
  label: string,
  on: Target = '',
  look: 'primary' | 'danger' | '' = '',
): Html {
  const fields = typeof on === 'string' ? { target: on } : on;
  const inputs = Object.entries(fields).map(([name, value]) => hiddenInput(name, value));
  const key = [operation, label, ...Object.values(fields)].join(' ');
  const name = ariaLabel(label, fields.target);
  const submit = html`<button name="do" value="${operation}" class="${look}"${name}>${label}</button>`;
  return postForm(context, [inputs, submit], html` data-key="${key}"`);
}

/** A button that cannot be used, and says why. With no reason, there is no such button. */
export const lockedButton = (reason: string | false | null, label: string, target: string) =>
  reason && html`<button disabled${ariaLabel(label, target)} title="${reason}">${label}</button>`;

/** Shows `action` only after a first click, and needs no script for that. */
export const askFirst = (label: string, warning: string, action: Html, target = '') =>
  html`<details class="confirm" data-key="${label}">
    <summary class="button danger"${ariaLabel(label, target)}>${label}</summary>
    <p>${warning}</p>
    ${action}
  </details>`;

export const linkButton = (label: string, href: string, look?: 'primary' | 'danger') =>
  html`<a class="button${look && ` ${look}`}" href="${href}">${label}</a>`;
