import { stripVTControlCharacters } from 'node:util';
import { type Content, type Html, html, verbatim } from './html.js';

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain';

export const badge = (tone: Tone, text: string) => html`<span class="badge ${tone}">${text}</span>`;

/** A line of small print. Nothing if it has no content. */
export const small = (content: Content, look?: 'error' | 'lock' | 'override'): Content =>
  content && html`<small${look && html` class="${look}"`}>${content}</small>`;

export const emptyState = (title: string, advice: Content) =>
  html`<div class="card empty"><h2>${title}</h2><p>${advice}</p></div>`;

export const clip = (text: string, most = 200) =>
  text.length > most ? `${text.slice(0, most)}…` : text;

/** Output or an error under a title, less a terminal's colours. Nothing if it has no content. */
export const textBlock = (title: string, content: string | null) =>
  content &&
  html`<div data-key="${title}">
    <h3>${title}</h3>
    <pre>${verbatim(stripVTControlCharacters(content))}</pre>
  </div>`;

export type Fact = [term: string, content: Content];

const fact = ([term, content]: Fact) =>
  content && html`<div data-key="${term}"><dt>${term}</dt><dd>${content}</dd></div>`;

/** Terms whose content is missing are left out. */
export const facts = (all: Fact[]) => html`<dl class="facts">${all.map(fact)}</dl>`;

export const tab = (label: Content, href: string, isCurrent: boolean) =>
  html`<a href="${href}"${isCurrent && html` aria-current="true"`}>${label}</a>`;

export const tabs = (name: string, links: Html[]) =>
  html`<nav class="tabs" aria-label="${name}">${links}</nav>`;
