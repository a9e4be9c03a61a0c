/** Markup that is safe to send. Only `html` and `trusted` make it. */
class Html {
  constructor(readonly text: string) {}
}

export type { Html };
export type Content = Html | string | number | false | null | undefined | readonly Content[];

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};
/** Also control characters, which a terminal would obey, and the marks that reverse text. */
const SPECIAL = /[&<>"'\u202a-\u202e\u2066-\u2069]|[^\P{Cc}\t\n\r]/gu;

function render(content: Content): string {
  if (content instanceof Html) return content.text;
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content == null) return '';
  return String(content).replace(SPECIAL, (mark) => ENTITIES[mark] ?? '\ufffd');
}

/** A template's text, less its line breaks. The key is the same array at each call. */
const templates = new WeakMap<TemplateStringsArray, string[]>();

/**
 * Every value is escaped, unless this tag made it. Attribute values must be in quotes. As in JSX, a
 * line break in the template is dropped with the indentation after it.
 */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  const raw = templates.get(parts) ?? parts.map((part) => part.replace(/\n */g, ''));
  templates.set(parts, raw);
  return new Html(String.raw({ raw }, ...values.map(render)));
}

/** For the content of a `pre` or `textarea`, of which a parser drops the first line break. */
export const verbatim = (text = '') => `\n${text}`;

/** For the page's own style sheet and script. */
export const trusted = (text: string) => new Html(text);

export type Query = Record<string, string | number | null | undefined>;

/** A link that is only a query, and so holds under any mount path and behind any proxy. */
export function link(page: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value);
  const pairs = given.map(([name, value]): [string, string] => [name, String(value)]);
  return `?${new URLSearchParams([['page', page], ...pairs])}`;
}
