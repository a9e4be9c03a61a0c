import { stripVTControlCharacters } from 'node:util';

/** Control characters, line separators, and the marks that reorder what is shown. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/u;

const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text that keeps its line breaks and tabs, and cannot control a terminal. */
export function sanitize(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (char) => (char === '\n' || char === '\t' ? char : escaped(char)));
}

/** Sanitized text with no line break, so that it cannot pass for another row. */
export function oneLine(text: string): string {
  return sanitize(text).replace(/\s+/g, ' ').trim();
}

/** JSON may hold some control characters as they are. These are escaped too. */
export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(UNSAFE, (char) =>
    char === '\n' ? char : escaped(char),
  );
}

/** In terminal columns. */
export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const char of text) width += WIDE.test(char) ? 2 : /[\p{M}\p{Cf}]/u.test(char) ? 0 : 1;
  return width;
}

/** The start of a line that fits in so many columns. */
export function truncate(line: string, columns: number): string {
  const chars = [...line];
  while (chars.length > 0 && widthOf(chars.join('')) > columns) chars.pop();
  return chars.join('');
}

/** Breaks a line, at spaces where it can. */
export function wrap(line: string, columns: number): string[] {
  if (widthOf(line) <= columns) return [line];
  const pieces = line
    .split(/(?<= )/)
    .flatMap((word) => (widthOf(word) > columns ? [...word] : word));
  const lines: string[] = [];
  let current = '';
  for (const piece of pieces) {
    if (current !== '' && widthOf(current + piece.trimEnd()) > columns) {
      lines.push(current.trimEnd());
      current = '';
    }
    current += piece;
  }
  return [...lines, current];
}
