import { crc32 } from 'node:zlib';

// A line is: checksum, space, writer's tag, space, JSON. It is written between two line feeds, so
// that a torn line never swallows the next. The tag lets a writer tell its line from an equal one.

export const FORMAT_VERSION = 2;
export const HEADER_BYTES = 192;
export const SEAL = '"sealed"';

/** A journal's first line. Its layout is the same in every format version. */
export interface Header {
  /** The format version. */
  visitcron: number;
  id: string;
  /** The id of the journal whose last state this one has at `resumeAt`. */
  follows: string | null;
  /** The inode of the file that this one takes over from. */
  replaces?: number;
  /** Offsets in bytes. Between them are lines copied from that journal. */
  snapshotEnd: number;
  resumeAt: number;
}

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

function checksum(text: string): string {
  const sum = crc32(text);
  return `${HEX[sum >>> 24]}${HEX[(sum >>> 16) & 255]}${HEX[(sum >>> 8) & 255]}${HEX[sum & 255]}`;
}

export function frame(tag: string, json: string): string {
  const text = `${tag} ${json}`;
  return `\n${checksum(text)} ${text}\n`;
}

/** The line's JSON, or null if its checksum is wrong. */
export function unframe(line: string): string | null {
  if (line[8] !== ' ' || !line.startsWith(checksum(line.slice(9)))) return null;
  return line.slice(line.indexOf(' ', 9) + 1);
}

/** Whether a bad line could be the start of a good one. */
export function looksTorn(line: string): boolean {
  return /^[0-9a-f]{1,8}$|^[0-9a-f]{8} /.test(line);
}

export function frameHeader(header: Header): string {
  return frame('h', JSON.stringify(header).padEnd(HEADER_BYTES - frame('h', '').length));
}

export function readHeader(bytes: Buffer): Header | null {
  const json = unframe(bytes.toString('latin1', 1, HEADER_BYTES - 1));
  return json === null ? null : (JSON.parse(json) as Header);
}
