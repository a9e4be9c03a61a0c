// Arguments and whole addresses may hold secrets, so they are sent only to a page that asks for them.

import { here, type PageContext } from '../context.js';
import { linkButton } from '../ui/buttons.js';
import { html } from '../ui/html.js';

export const isRevealed = ({ query }: PageContext) => query.get('reveal') === '1';

export function revealLink(context: PageContext, what: string) {
  const [verb, reveal] = isRevealed(context) ? ['Hide', null] : ['Show', 1];
  return html`<p class="reveal">${linkButton(`${verb} the ${what}`, here(context, { reveal }))}</p>`;
}

export const argumentsAsText = (args: unknown) => JSON.stringify(args, null, 2);
