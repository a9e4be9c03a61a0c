import { crc32 } from '../../model/crc32.js';

// A line is: checksum, space, writer's tag, space, JSON. It is written between two line feeds, so
// that a torn line never swallows the next. The tag lets a writer tell its line from an equal one.

export const FORMAT_VERSION = 2;
export const HEADER_BYTES = 192;
export const SEAL = '"sealed"';
export const LINE_FEED = 10;
const SPACE = 32;
const TAG_START = 9;

/** The tag of a snapshot's lines, and of its moves. A writer's own is longer. */
export const SNAPSHOT_TAG = 's';
export const MOVES_TAG = 'm';
/** Starts the tag of a line that counts only if its transaction is committed. The rest is the id. */
export const STAGED = '+';

/** A journal's first line. Its layout is the same in every format version. */
export interface Header {
  /** The format version. */
  visitcron: number;
  id: string;
  /** The id of the journal whose last state this one has at `resumeAt`. */
  follows: string | null;
  /** The inode of the file that this one takes over from. */
  replaces?: number;
  /** Where the snapshot's moves start, which go on to its end. */
  moves?: number;
  /** Offsets in bytes. Between them are lines copied from that journal. */
  snapshotEnd: number;
  resumeAt: number;
}

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

function hex(sum: number): string {
  return `${HEX[sum >>> 24]}${HEX[(sum >>> 16) & 255]}${HEX[(sum >>> 8) & 255]}${HEX[sum & 255]}`;
}

export function frame(tag: string, json: string): string {
  const text = `${tag} ${json}`;
  return `\n${hex(crc32(text))} ${text}\n`;
}

/** As `frame`, in pieces, for JSON that is not to be decoded. */
export function frameBytes(tag: string, json: Buffer): [string, Buffer, string] {
  return [`\n${hex(crc32(json, crc32(`${tag} `)))} ${tag} `, json, '\n'];
}

/** The line's JSON, or null if its checksum is wrong. */
export function jsonOf(line: Buffer): Buffer | null {
  if (line[TAG_START - 1] !== SPACE) return null;
  if (line.toString('latin1', 0, TAG_START - 1) !== hex(crc32(line.subarray(TAG_START))))
    return null;
  return line.subarray(line.indexOf(SPACE, TAG_START) + 1);
}

export function tagOf(line: Buffer, json: Buffer): string {
  return line.toString('latin1', TAG_START, line.length - json.length - 1);
}

/**
 * Whether a bad line is the start of a good one, whose write was cut short. Such a line has no line
 * feed of its own: the one after it opens the next line, whose first byte is `following`.
 */
export function isTorn(line: Buffer, following: number | undefined): boolean {
  if (following === undefined || following === LINE_FEED || line.includes(0)) return false;
  // A whole line whose line feed has gone bad was acknowledged.
  if (jsonOf(line.subarray(0, -1))) return false;
  return /^[0-9a-f]{1,8}$|^[0-9a-f]{8} /.test(line.toString('latin1', 0, TAG_START));
}

export function frameHeader(header: Header): string {
  return frame('h', JSON.stringify(header).padEnd(HEADER_BYTES - frame('h', '').length));
}

export function readHeader(bytes: Buffer): Header | null {
  const json = jsonOf(bytes.subarray(1, HEADER_BYTES - 1));
  return json === null ? null : (JSON.parse(json.toString()) as Header);
}
