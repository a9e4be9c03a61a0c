import { decodeBuffer } from 'encoding-sniffer';
import { LineError } from './report.js';

export const MAX_FILE_BYTES = 10 * 1024 * 1024;

/** Stands where bytes did not fit the file's encoding. */
export const UNREADABLE = '\uFFFD';
export const UNREADABLE_ADVICE =
  'holds bytes that do not fit the encoding. Save the file as UTF-8.';

export function checkSize(bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw new LineError(1, 'The file is over the limit of 10 MB.');
}

/** A file's text, with every line ending as a line feed. */
export function decode(bytes: Uint8Array): string {
  checkSize(bytes.length);
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  // The library is shown only the first tag, or it would obey a <meta charset> inside a script.
  const maxBytes = Math.min(Math.max(buffer.indexOf('>') + 1, 8), 1024);
  const text = decodeBuffer(buffer, { defaultEncoding: 'utf-8', maxBytes });
  if (text.trim() === '') throw new LineError(1, 'The file is empty. Was its upload cut off?');
  const withNul = lineWith(text, '\0');
  if (withNul) throw new LineError(withNul, 'The file holds NUL bytes. Save it as UTF-8 text.');
  return text.includes('\r') ? text.split(/\r\n?/).join('\n') : text;
}

/** Gives line numbers for positions that are asked for in rising order, in one pass over the text. */
export function lineCounter(text: string, firstLine = 1): (position: number) => number {
  let line = firstLine;
  let nextBreak = text.indexOf('\n');
  return (position) => {
    for (; nextBreak !== -1 && nextBreak < position; line++)
      nextBreak = text.indexOf('\n', nextBreak + 1);
    return line;
  };
}

/** The line on which `character` first stands, or 0 if the text does not hold it. */
export const lineWith = (text: string, character: string): number =>
  text.includes(character) ? lineCounter(text)(text.indexOf(character)) : 0;

/** What a file writes for true or false, or else the text itself, for the checks to refuse. */
export function flagOrText(text: string): boolean | string {
  if (/^(1|true|yes)$/i.test(text)) return true;
  return /^(0|false|no)$/i.test(text) ? false : text;
}

export function numberOrText(text: string): number | string {
  return /^[+-]?\d+(\.\d+)?(e[+-]\d+)?$/.test(text) ? Number(text) : text;
}
