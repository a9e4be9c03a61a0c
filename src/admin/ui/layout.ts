import { createHash } from 'node:crypto';
import { SCRIPT } from '../assets/script.js';
import { STYLE } from '../assets/style.js';
import { here, type Page, type PageContext } from '../context.js';
import { button } from './buttons.js';
import { type Html, html, link, trusted } from './html.js';
import { liveBar, reloadTag } from './live-bar.js';
import { timeTag } from './times.js';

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
const LOGO = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" aria-hidden="true">
  <rect width="24" height="24" rx="6" fill="#3457d5"/>
  <g fill="none" stroke="#fff" stroke-width="2.4" stroke-linecap="round" stroke-linejoin="round">
    <path d="M12 5.5V12l4.5 3"/>
  </g>
</svg>`;
/** Without an icon the browser would ask the site for one. */
const ICON = `data:image/svg+xml,${encodeURIComponent(LOGO.text)}`;

function header(site: string, { section }: Page): Html {
  const links = Object.entries(SECTIONS).map(
    ([name, label]) =>
      html`<a href="${link(name)}"${name === section && html` aria-current="page"`}>${label}</a>`,
  );
  return html`<header>
    <div class="bar">
      <a class="skip" href="#main">Skip to content</a>
      <a class="brand" href="${link('overview')}">${LOGO}${site}</a>
      <nav aria-label="Sections">${links}</nav>
    </div>
  </header>`;
}

const pauseBanner = (context: PageContext) =>
  html`<div class="notice warn">
    <p><strong>Everything is paused.</strong> No job or task starts until you resume.</p>
    ${button(context, 'resume', 'Resume', '', 'primary')}
  </div>`;

/** Here and below, `data-keep` spares an element when the page updates itself. */
const noticeBanner = (context: PageContext, { isLive }: Page) =>
  html`<div class="notice good" role="status" data-keep>
    <p>${context.notice}</p>
    ${!isLive && html`<a href="${here(context)}">Refresh</a>`}
  </div>`;

const errorBanner = (error: string) =>
  html`<div class="notice bad" role="alert" tabindex="-1" autofocus data-keep><p>${error}</p></div>`;

const footer = ({ status }: PageContext) =>
  html`<footer>
    As of ${timeTag(status.now, status)}. Times that name no zone are in ${status.timezone}.
  </footer>`;

/** `context` is null if the request was turned down before the store was read. */
export function layout(
  site: string,
  page: Page,
  context: PageContext | null,
  error?: string,
): Html {
  const isLive = context && page.isLive;
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>${error && 'Error: '}${page.title} · ${site}</title>
        <link rel="icon" href="${ICON}">
        <style>${trusted(STYLE)}</style>
        ${isLive && reloadTag(context)}
      </head>
      <body>
        ${header(site, page)}
        <main id="main" tabindex="-1">
          ${context?.status.paused && pauseBanner(context)}
          ${context?.notice && !error && noticeBanner(context, page)}
          <div class="heading"><h1>${page.title}</h1><div class="buttons">${page.buttons}</div></div>
          ${error && !page.showsRefusal && errorBanner(error)}
          ${isLive && liveBar(context)}
          ${page.body}
        </main>
        ${context && footer(context)}
        <script>${trusted(SCRIPT)}</script>
      </body>
    </html>`;
}
