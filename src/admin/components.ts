import { stripVTControlCharacters } from 'node:util';
import { counted, relativeTime, shortTime, type Viewpoint } from '../format.js';
import { here, type PageContext } from './context.js';
import { type Content, type Html, html } from './html.js';
import type { OperationName } from './operation.js';

const PAGE_SIZE = 25;

export const hidden = (name: string, value: string) =>
  html`<input type="hidden" name="${name}" value="${value}">`;

/** What a button acts on. The further fields say what the page showed of it. */
export type Target = string | { target: string; [field: string]: string };

/** A form of one button. A screen reader hears what it acts on, since a list has many alike. */
export function button(
  context: PageContext,
  operation: OperationName,
  label: string,
  on: Target = '',
  look = '',
) {
  const fields = typeof on === 'string' ? { target: on } : on;
  const inputs = Object.entries(fields).map(([name, value]) => hidden(name, value));
  const key = [operation, label, ...Object.values(fields)].join(' ');
  return html`<form method="post" action="${here(context)}" data-key="${key}">${hidden('token', context.token)}${inputs}<button name="do" value="${operation}" class="${look}"${nameFor(label, fields.target)}>${label}</button></form>`;
}

const nameFor = (label: string, target: string) => target && html` aria-label="${label} ${target}"`;

/** A button that cannot be used, and says why. False if there is no reason. */
export const lockedBy = (reason: string | false | null, label: string, target: string) =>
  reason &&
  html`<button disabled aria-label="${label} ${target}" title="${reason}">${label}</button>`;

/** Shows a button only after a first click, and needs no script for that. */
export const confirmed = (label: string, warning: string, action: Html, target = '') =>
  html`<details class="confirm" data-key="${label}"><summary class="button danger"${nameFor(label, target)}>${label}</summary><p>${warning}</p>${action}</details>`;

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain';

export const badge = (tone: Tone, text: string) => html`<span class="badge ${tone}">${text}</span>`;

export const timeTag = (at: Date, viewpoint: Viewpoint) =>
  html`<time datetime="${at.toISOString()}">${shortTime(at, viewpoint)}</time>`;

/** How far away a time is, with the time itself below that. */
export const timeCell = (at: Date, viewpoint: Viewpoint) =>
  html`${relativeTime(at, viewpoint.now)}<small>${timeTag(at, viewpoint)}</small>`;

/** A time in the zone of a job's schedule. Null if that is the site's, or shows the same. */
export function zonedTime(at: Date, zone: string, site: Viewpoint): Content {
  try {
    const there = shortTime(at, { now: site.now, timezone: zone });
    return there === shortTime(at, site) ? null : html`<small>${there} in ${zone}</small>`;
  } catch {
    // A job from another host may have a zone that this one does not know.
    return null;
  }
}

export const empty = (title: string, advice: Content) =>
  html`<div class="card empty"><h2>${title}</h2><p>${advice}</p></div>`;

export const clip = (text: string, most = 200) =>
  text.length > most ? `${text.slice(0, most)}…` : text;

/** The line break after the tag is there because a parser drops the first one. */
export const textBlock = (title: string, content: string | null) =>
  content &&
  html`<div data-key="${title}"><h3>${title}</h3><pre>\n${stripVTControlCharacters(content)}</pre></div>`;

/** A page that updates itself tells rows apart by `key`. */
export type Row = { key: string; cells: Content[] };

/** On a phone each row becomes a card, and each cell but the first carries its heading. */
export function table(name: string, headings: string[], rows: Row[]): Html {
  const head = (text: string) =>
    html`<th scope="col">${text === 'Actions' ? html`<span class="unseen">${text}</span>` : text}</th>`;
  const cell = (content: Content, index: number) => {
    if (index === 0) return html`<th scope="row">${content}</th>`;
    if (headings[index] !== 'Actions')
      return html`<td data-label="${headings[index]}">${content}</td>`;
    return html`<td class="wide"><div class="buttons">${content}</div></td>`;
  };
  return html`<div class="card flush"><table aria-label="${name}"><thead><tr>${headings.map(head)}</tr></thead><tbody>${rows.map(({ key, cells }) => html`<tr data-key="${key}">${cells.map(cell)}</tr>`)}</tbody></table></div>`;
}

/** Terms whose content is missing are left out. */
export const facts = (pairs: [term: string, content: Content][]) =>
  html`<dl class="facts">${pairs.map(
    ([term, content]) =>
      content && html`<div data-key="${term}"><dt>${term}</dt><dd>${content}</dd></div>`,
  )}</dl>`;

export type Paging = { limit: number; offset: number };

/** One page of a list, with links to its neighbours. One item more tells if another follows. */
export async function paged<Item>(
  context: PageContext,
  list: (paging: Paging) => Item[] | Promise<Item[]>,
  { total, size = PAGE_SIZE }: { total?: number; size?: number } = {},
): Promise<{ items: Item[]; pager: Content }> {
  const offset = Number(/^\d{1,9}$/.exec(context.query.get('offset') ?? '')?.[0] ?? 0);
  const found = await list({ limit: size + 1, offset });
  // The last item of the last page may just have been removed.
  if (found.length === 0 && offset > 0) {
    const last = Math.floor(((total ?? 0) - 1) / size) * size;
    context.query.set('offset', String(last > 0 && last < offset ? last : 0));
    return paged(context, list, { total, size });
  }
  const items = found.slice(0, size);
  const step = (to: number, rel: string, label: string) =>
    html`<a class="button" rel="${rel}" href="${here(context, { offset: Math.max(0, to) })}">${label}</a>`;
  const pager =
    (offset > 0 || found.length > size) &&
    html`<nav class="pager" aria-label="Pages"><span>${counted(offset + 1)} to ${counted(offset + items.length)}${total !== undefined && ` of ${counted(total)}`}</span>${offset > 0 && step(offset - size, 'prev', 'Previous')}${found.length > size && step(offset + size, 'next', 'Next')}</nav>`;
  return { items, pager };
}

export const tab = (label: Content, href: string, isCurrent: boolean) =>
  html`<a href="${href}"${isCurrent && html` aria-current="true"`}>${label}</a>`;

export const tabs = (name: string, links: Html[]) =>
  html`<nav class="tabs" aria-label="${name}">${links}</nav>`;
