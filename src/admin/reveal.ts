// Arguments and whole addresses may hold secrets, so they are sent only to a page that asks for them.
import { here, type PageContext } from './context.js';
import { html } from './html.js';

export const isRevealed = ({ query }: PageContext) => query.get('reveal') === '1';

export function revealLink(context: PageContext, what: string) {
  const [verb, reveal] = isRevealed(context) ? ['Hide', null] : ['Show', 1];
  return html`<p class="reveal"><a class="button" href="${here(context, { reveal })}">${verb} the ${what}</a></p>`;
}

export const argumentsAsText = (args: unknown) => JSON.stringify(args, null, 2);
