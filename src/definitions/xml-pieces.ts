import { quote } from './fields.js';
import { LineError } from './report.js';
import { Lines } from './text.js';

// The XML parser works in one go and spends some 30 bytes of heap on each character of text. So
// it is given a file in small pieces, each made whole with the tags that are open at its edges.

const PIECE_LENGTH = 16_384;
const MAX_DEPTH = 32;
const MAX_ELEMENTS = 500_000;
const TAG = /<(\/?)([^\s<>/"']{1,200})(?:[^<>"']|"[^<"]*"|'[^<']*'){0,2000}?>/y;
const MAX_TAG_LENGTH = 16_384;
const SECTIONS = [
  ['<!--', '-->', 'A comment'],
  ['<![CDATA[', ']]>', 'A CDATA section'],
  ['<?', '?>', 'A declaration'],
] as const;
const DOCTYPE = /<!DOCTYPE[^[>]*(?:\[[\s\S]*?\]\s*)?>/iy;
const CUT_OFF = 'Was the file cut off?';

export interface Piece {
  xml: string;
  line: number;
  /** How many of its first elements are only the continuation of the piece before. */
  reopened: number;
}

/** Leaves out what surrounds the root element, so a DOCTYPE is neither fetched nor expanded. */
export function* piecesOf(text: string): Generator<Piece | undefined> {
  const lines = new Lines(text);
  const fail = (position: number, message: string) => new LineError(lines.at(position), message);
  const open: string[] = [];
  let elements = 0;
  let piece = { from: 0, line: 1, open: [] as string[] };
  let pauseAt = PIECE_LENGTH;

  for (let at = 0; at < text.length; ) {
    const from = at;
    const inside = open.length > 0;
    const section = text[at] === '<' && SECTIONS.find(([start]) => text.startsWith(start, at));
    if (text[at] !== '<') {
      at = endOfText(text, at);
      const stray = inside ? -1 : text.slice(from, at).search(/\S/);
      if (stray !== -1)
        throw fail(from + stray, 'This is not XML: text stands outside the root element.');
    } else if (section) {
      const [start, end, what] = section;
      const close = text.indexOf(end, at + start.length);
      if (close === -1) throw fail(at, `${what} is not closed. ${CUT_OFF}`);
      if (inside && start === '<?' && close - at > MAX_TAG_LENGTH)
        throw fail(at, `${what} is too long.`);
      at = close + end.length;
    } else if (elements === 0 && text[at + 1] === '!') {
      DOCTYPE.lastIndex = at;
      if (!DOCTYPE.test(text)) throw fail(at, `The DOCTYPE is not complete. ${CUT_OFF}`);
      at = DOCTYPE.lastIndex;
    } else {
      TAG.lastIndex = 0;
      const [tag, closing, name = ''] = TAG.exec(text.slice(at, at + MAX_TAG_LENGTH)) ?? [];
      if (!tag) {
        const advice = text.includes('>', at) ? 'In text, write "<" as "&lt;".' : CUT_OFF;
        throw fail(at, `A tag is not complete. ${advice}`);
      }
      if (closing) {
        const last = open.pop();
        const expected = last ? `the open element is ${quote(last)}` : 'no element is open';
        if (last !== name) throw fail(at, `A tag closes ${quote(name)}, but ${expected}.`);
      } else {
        if (!inside && elements > 0) throw fail(at, 'The file has a second root element.');
        if (++elements > MAX_ELEMENTS)
          throw fail(at, `The file has over ${MAX_ELEMENTS} elements.`);
        if (!inside) piece = { from, line: lines.at(from), open: [] };
        if (!tag.endsWith('/>') && open.push(name) > MAX_DEPTH) {
          throw fail(at, `Elements are nested more than ${MAX_DEPTH} levels deep.`);
        }
      }
      at += tag.length;
    }

    const rootEnded = open.length === 0 && elements > 0 && piece.from !== -1;
    if (at < pauseAt && !rootEnded) continue;
    pauseAt = at + PIECE_LENGTH;
    if (open.length === 0 && !rootEnded) {
      yield undefined;
      continue;
    }
    const head = piece.open.map((name) => `<${name}>`).join('');
    const tail = open.reduce((tags, name) => `</${name}>${tags}`, '');
    yield {
      xml: head + text.slice(piece.from, at) + tail,
      line: piece.line,
      reopened: piece.open.length,
    };
    piece = { from: rootEnded ? -1 : at, line: lines.at(at), open: [...open] };
  }
  const end = text.trimEnd().length;
  if (open.length > 0) throw fail(end, `The file ends before </${open.at(-1)}>. ${CUT_OFF}`);
  if (elements === 0) throw fail(end, `The file has no root element. ${CUT_OFF}`);
}

/** Long text is cut, but never inside a character reference. */
function endOfText(text: string, from: number): number {
  const stretch = text.slice(from, from + PIECE_LENGTH);
  const markup = stretch.indexOf('<');
  if (markup !== -1) return from + markup;
  const reference = stretch.lastIndexOf('&');
  return from + (reference > PIECE_LENGTH - 32 ? reference : stretch.length);
}
