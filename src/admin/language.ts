import type { JobSettingsInfo } from '../index.js';

/** The languages of an Accept-Language header, best first. */
export function languagesOf(header = ''): string[] {
  return header
    .toLowerCase()
    .split(',', 20)
    .map((item) => item.trim().split(/\s*;\s*q=/))
    .map(([tag = '', weight = '1']) => ({ tag, weight: Number(weight) }))
    .filter(({ tag, weight }) => tag !== '' && weight > 0)
    .sort((a, b) => b.weight - a.weight)
    .map(({ tag }) => tag);
}

const primary = (tag: string) => tag.toLowerCase().split(/[-_]/)[0];

/** The description to show, and its key in `descriptions`. */
export function localDescription(
  { description, descriptions }: JobSettingsInfo,
  languages: readonly string[],
): { key: string; text: string } {
  const keys = Object.keys(descriptions);
  for (const tag of languages) {
    const key =
      keys.find((name) => name.toLowerCase() === tag) ??
      keys.find((name) => primary(name) === primary(tag)) ??
      // By WCF's custom, the text that names no language is the English one.
      keys.find((name) => name === '' && primary(tag) === 'en');
    if (key !== undefined) return { key, text: descriptions[key] as string };
  }
  return { key: keys.find((name) => descriptions[name] === description) ?? '', text: description };
}
