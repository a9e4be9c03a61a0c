// The line above a page that keeps itself current. assets/live-script.ts does the updating.

import { here, type PageContext } from '../context.js';
import { type Html, html } from './html.js';

/** Between two reloads, for a browser that has no JavaScript. */
const RELOAD_SECONDS = 5;

const reloads = ({ query }: PageContext) => query.has('reload');

/** A reload loses typed input and the place on the page, so it has to be asked for. */
export const reloadTag = (context: PageContext) =>
  reloads(context) &&
  html`<noscript>
    <meta http-equiv="refresh" content="${RELOAD_SECONDS};url=${here(context)}">
  </noscript>`;

export function liveBar(context: PageContext): Html {
  const choice = reloads(context)
    ? html`<a href="${here(context, { reload: null })}">Stop refreshing</a>`
    : html`<a href="${here(context, { reload: 1 })}">Refresh every ${RELOAD_SECONDS} seconds</a>`;
  return html`<p id="live" data-keep>
    <span role="status">Work is under way.</span>
    <a href="${here(context)}">Refresh</a>
    <button type="button" hidden></button>
    <noscript>${choice}</noscript>
  </p>`;
}
