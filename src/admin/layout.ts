import { createHash } from 'node:crypto';
import { button, timeTag } from './components.js';
import { here, type PageContext } from './context.js';
import { type Html, html, link, trusted } from './html.js';
import { type LivePage, liveBar, reloadTag } from './live.js';
import { SCRIPT } from './script.js';
import { STYLE } from './style.js';

const hash = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  `style-src ${hash(STYLE)}`,
  `script-src ${hash(SCRIPT)}`,
  'img-src data:',
  "connect-src 'self'",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

const SECTIONS = { overview: 'Overview', jobs: 'Jobs', history: 'History', queue: 'Queue' };
const LOGO = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" aria-hidden="true"><rect width="24" height="24" rx="6" fill="#3457d5"/><path d="M12 5.5V12l4.5 3" fill="none" stroke="#fff" stroke-width="2.4" stroke-linecap="round" stroke-linejoin="round"/></svg>`;
/** Without an icon the browser would ask the site for one. */
const ICON = `data:image/svg+xml,${encodeURIComponent(LOGO.text)}`;

/** `context` is null if the request was turned down before the store was read. */
export function layout(
  site: string,
  page: LivePage,
  context: PageContext | null,
  error?: string,
): Html {
  const notice = !error && context?.notice;
  const live = page.isLive && context;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${error && 'Error: '}${page.title} · ${site}</title>
<link rel="icon" href="${ICON}">
<style>${trusted(STYLE)}</style>${live && reloadTag(live)}</head>
<body><header><div class="bar"><a class="skip" href="#main">Skip to content</a>
<a class="brand" href="${link('overview')}">${LOGO}${site}</a>
<nav aria-label="Sections">${Object.entries(SECTIONS).map(
    ([name, label]) =>
      html`<a href="${link(name)}"${name === page.section && html` aria-current="page"`}>${label}</a>`,
  )}</nav></div></header>
<main id="main" tabindex="-1">
${context?.status.paused && html`<div class="notice warn"><p><strong>Everything is paused.</strong> No job or task starts until you resume.</p>${button(context, 'resume', 'Resume', '', 'primary')}</div>`}
${context && notice && html`<div class="notice good" role="status" data-keep><p>${notice}</p>${!live && html`<a href="${here(context)}">Refresh</a>`}</div>`}
<div class="heading"><h1>${page.title}</h1><div class="buttons">${page.tools}</div></div>
${error && !page.showsRefusal && html`<div class="notice bad" role="alert" tabindex="-1" autofocus data-keep><p>${error}</p></div>`}
${live && liveBar(live)}${page.body}
</main>
${context && html`<footer>As of ${timeTag(context.status.now, context.status)}. Times that name no zone are in ${context.status.timezone}.</footer>`}
<script>${trusted(SCRIPT)}</script></body></html>`;
}
