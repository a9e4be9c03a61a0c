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
  const lines = new LineCounter(text);
  if (text.includes('\0')) {
    throw new LineError(
      lines.at(text.indexOf('\0')),
      'The file holds NUL bytes. Save it as UTF-8 text.',
    );
  }
  return text.includes('\r') ? text.split(/\r\n?/).join('\n') : text;
}

/** Line numbers for positions that are asked for in rising order, in one pass over the text. */
export class LineCounter {
  private nextBreak: number;

  constructor(
    private readonly text: string,
    private line = 1,
  ) {
    this.nextBreak = text.indexOf('\n');
  }

  at(position: number): number {
    while (this.nextBreak !== -1 && this.nextBreak < position) {
      this.line++;
      this.nextBreak = this.text.indexOf('\n', this.nextBreak + 1);
    }
    return this.line;
  }
}

/** What a file writes for true or false, or else the text itself, for the checks to refuse. */
export function flagOrText(text: string): boolean | string {
  if (/^(1|true|yes)$/i.test(text)) return true;
  return /^(0|false|no)$/i.test(text) ? false : text;
}

export function numberOrText(text: string): number | string {
  return /^[+-]?\d+(\.\d+)?(e[+-]\d+)?$/.test(text) ? Number(text) : text;
}
