/**
 * Text is stored as it is, except for what a database cannot hold: NUL and lone surrogates. Each
 * becomes the control character SUB and four hex digits. So do SUB itself and `~`, between two of
 * which version 1 of the tables kept base64 of all but plain ASCII. Such values are still read.
 */

export const ESCAPE = '\x1a';

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: they are what is looked for
const UNSTORABLE = /[\0\x1a~\p{Surrogate}]/gu;
const UNSTORABLE_IN_ASCII = /[\0\x1a~\x80-\uffff]/g;
const ESCAPED = /\x1a([\da-f]{4})|~([\w-]+)~/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: they are what is looked for

export const hexOf = (unit: string): string => unit.charCodeAt(0).toString(16).padStart(4, '0');

const escaped = (unit: string) => ESCAPE + hexOf(unit);

export const encode = (text: string): string => text.replace(UNSTORABLE, escaped);

/** For a database whose character set is not Unicode. */
export const encodeAsAscii = (text: string): string => text.replace(UNSTORABLE_IN_ASCII, escaped);

export function decode(stored: string): string {
  if (!stored.includes(ESCAPE) && !stored.includes('~')) return stored;
  return stored.replace(ESCAPED, (_, hex: string | undefined, units: string) =>
    hex
      ? String.fromCharCode(Number.parseInt(hex, 16))
      : Buffer.from(units, 'base64url').toString('utf16le'),
  );
}

/** Makes the function that writes a value as SQL, from one that does so for text. */
export function literalWith(quote: (text: string) => string): (value: unknown) => string {
  return (value) => {
    if (typeof value === 'string') return quote(value);
    if (value === null || Number.isFinite(value)) return String(value);
    throw new TypeError(
      `A SQL store keeps text, finite numbers and null, but got ${String(value)}`,
    );
  };
}
