import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { messageOf } from '../model/problem.js';
import { quote } from './fields.js';
import type { Steps } from './pace.js';
import { LineError } from './report.js';
import { Lines } from './text.js';
import { piecesOf } from './xml-pieces.js';

/** Names are in lower case and have no namespace prefix. */
export interface Element {
  name: string;
  line: number;
  attributes: ReadonlyMap<string, string>;
  children: readonly Element[];
  /** Without the space around it, unless that is in CDATA or written as a reference. */
  text: string;
  /** Space that belongs to the text only if more text follows. */
  gap: string;
}

type Node = Record<string | symbol, unknown>;

const parser = new XMLParser({
  preserveOrder: true,
  captureMetaData: true,
  ignoreAttributes: false,
  ignorePiTags: true,
  cdataPropName: '#cdata',
  parseTagValue: false,
  trimValues: false,
  processEntities: false,
  jPath: false,
});
const METADATA = XMLParser.getMetaDataSymbol() as symbol;
const NO_ATTRIBUTES = new Map<string, string>();
const NO_CHILDREN: Element[] = [];
const ENTITIES = new Map(Object.entries({ lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" }));

/** The root element. Throws a LineError unless the text is well-formed and whole. */
export function* parseXml(text: string): Steps<Element> {
  const top = newElement('', 1, undefined);
  for (const piece of piecesOf(text)) {
    yield;
    if (!piece) continue;
    const verdict = XMLValidator.validate(piece.xml);
    if (verdict !== true) {
      const { line, msg } = verdict.err;
      const advice = msg.includes("'&'") ? ' Write it as "&amp;".' : '';
      throw new LineError(
        piece.line + line - 1,
        `This is not valid XML: ${msg.slice(0, 200)}${advice}`,
      );
    }
    let nodes: Node[];
    try {
      nodes = parser.parse(piece.xml);
    } catch (error) {
      throw new LineError(piece.line, `This XML cannot be read: ${messageOf(error).slice(0, 200)}`);
    }
    append(top, nodes, piece.reopened, new Lines(piece.xml, piece.line));
  }
  return top.children[0] as Element;
}

function append(parent: Element, nodes: Node[], reopened: number, lines: Lines): void {
  for (const node of nodes) {
    if ('#text' in node) addText(parent, node['#text'] as string);
    else if ('#cdata' in node) addExact(parent, (node['#cdata'] as Node[])[0]?.['#text'] as string);
    else {
      const name = Object.keys(node)[0] as string;
      const continued = reopened > 0 && node === nodes[0];
      if (!continued) {
        const line = lines.at((node[METADATA] as { startIndex: number }).startIndex);
        const child = newElement(name, line, node[':@'] as Record<string, string> | undefined);
        if (parent.children === NO_CHILDREN) parent.children = [child];
        else (parent.children as Element[]).push(child);
      }
      append(
        parent.children.at(-1) as Element,
        node[name] as Node[],
        continued ? reopened - 1 : 0,
        lines,
      );
    }
  }
}

function newElement(tag: string, line: number, written?: Record<string, string>): Element {
  const attributes = written ? new Map<string, string>() : NO_ATTRIBUTES;
  for (const [key, value] of Object.entries(written ?? {})) {
    // Namespace declarations, xsi:schemaLocation and the like say nothing about jobs.
    if (key === '@_xmlns' || key.includes(':')) continue;
    attributes.set(key.slice(2).toLowerCase(), resolveReferences(value.trim(), line));
  }
  const name = tag.slice(tag.indexOf(':') + 1).toLowerCase();
  return { name, line, attributes, children: NO_CHILDREN, text: '', gap: '' };
}

function addText(element: Element, written: string): void {
  const rest = element.text === '' ? written.trimStart() : written;
  const words = rest.trimEnd();
  if (words !== '') addExact(element, resolveReferences(words, element.line));
  element.gap += rest.slice(words.length);
}

function addExact(element: Element, text: string): void {
  element.text += element.gap + text;
  element.gap = '';
}

/** The parser would leave an entity that it does not know in the text, in silence. */
function resolveReferences(text: string, line: number): string {
  return text.replace(/&(#x[\da-f]+|#\d+|[\w#]*);/gi, (reference, name: string) => {
    const code = name.length > 1 && name[0] === '#' ? Number(`0${name.slice(1)}`) : 0;
    const character =
      code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : ENTITIES.get(name);
    if (character !== undefined) return character;
    throw new LineError(
      line,
      `${quote(reference)} is not one of XML's own entities. Write the character itself.`,
    );
  });
}
