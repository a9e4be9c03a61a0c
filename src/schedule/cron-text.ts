// A cron expression as text: from what a person pasted to its one spelling.
import { WEEKDAY_NAMES } from './civil.js';
import { MONTH_NAMES } from './words.js';

const NAMES = [...WEEKDAY_NAMES, ...MONTH_NAMES].map((name) => name.toLowerCase());

/** A Windows zone has spaces in its name. It is matched so that it can be refused by name. */
const ZONE_PREFIX = /^(?:cron_)?tz ?= ?(?:["']([^"']*)["']|([a-z.() ]+ standard time)|(\S+)) ?/i;

/** Undoes what web pages and word processors do to quotes, dashes, stars and spaces. */
export function plainText(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .replace(/[“”„‟«»]/g, '"')
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[\p{Pd}−]/gu, '-')
    .replace(/[∗⁎✱]/g, '*')
    .replace(/[⁄∕]/g, '/');
}

/** Takes off the quotes and the comment, of which either may hold the other. */
function withoutQuotesAndComment(text: string): string {
  const inner =
    /^(["'`])(.*)\1[,;]?$/.exec(text)?.[2] ??
    // A # before a lone digit may belong to a weekday, as in 1#2.
    text.replace(/ #(?! ?\d(?:$|,| #)).*/, '');
  return inner === text ? text : withoutQuotesAndComment(inner.trim());
}

export function normalizeCron(text: string): string {
  const spaced = plainText(text)
    .replace(/\s+/g, ' ')
    // Markdown escapes a star, and a block comment the slash after one.
    .replace(/\\+([*/]?)/g, (escapes, mark) => mark || escapes);
  const { zone, fields } = splitZone(withoutQuotesAndComment(spaced.trim()));
  const normalized = fields
    .toLowerCase()
    .replace(/[a-z]{4,}/g, shortName)
    // L and W are capitals, except for the l of "jul".
    .replace(/(?<=^|[\d ,]|sun|mon|tue|wed|thu|fri|sat)lw?\b|(?<=\d)w\b/g, (mark) =>
      mark.toUpperCase(),
    );
  return withZone(zone, normalized);
}

/** `monday` and `tues` become `mon` and `tue`. A last Friday may be written `fridayL`. */
function shortName(word: string): string {
  const isName = (text: string) => NAMES.some((name) => name.startsWith(text));
  if (isName(word)) return word.slice(0, 3);
  return word.endsWith('dayl') && isName(word.slice(0, -1)) ? `${word.slice(0, 3)}l` : word;
}

/** Takes `CRON_TZ=Asia/Tokyo` or `TZ=Asia/Tokyo` off the front. */
export function splitZone(expression: string): { zone: string | undefined; fields: string } {
  const [prefix = '', quoted, windows, plain] = ZONE_PREFIX.exec(expression) ?? [];
  return { zone: quoted ?? windows ?? plain, fields: expression.slice(prefix.length) };
}

export function withZone(zone: string | undefined, fields: string): string {
  if (zone === undefined) return fields;
  return `CRON_TZ=${/^\S+$/.test(zone) ? zone : `"${zone}"`} ${fields}`.trim();
}
