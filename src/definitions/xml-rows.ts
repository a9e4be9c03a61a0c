import { XMLParser } from 'fast-xml-parser';
import { messageOf } from '../model/problem.js';
import { show } from '../schedule/error.js';
import { LineError } from './report.js';
import { lineCounter } from './text.js';
import { checkWellFormed } from './xml-check.js';

/** An element without its children. A list of these can pass between threads in parts. */
export type FlatElement = [
  depth: number,
  name: string,
  line: number,
  attributes: [string, string][],
  text: string,
];

/** As the parser gives it: `{ name: children, ':@': attributes }`, `{ '#text' }` or `{ '#cdata' }`. */
type Node = Record<string | symbol, unknown>;

const MAX_DEPTH = 32;
const MAX_ELEMENTS = 500_000;
const MAX_TAG_LENGTH = 16_384;
const ENTITIES = new Map(Object.entries({ lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" }));
/** What precedes the root is skipped, because the library refuses many a harmless DOCTYPE. */
const PROLOG = /^(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*(?:\[.*?\]\s*)?>)*/is;

const OPTIONS = {
  preserveOrder: true,
  captureMetaData: true,
  ignoreAttributes: false,
  ignorePiTags: true,
  cdataPropName: '#cdata',
  parseTagValue: false,
  trimValues: false,
  processEntities: false,
  jPath: false,
  // The parser spends 32 bytes of heap on each character of text. So it hands over the values of
  // definition files and job documents whole, and gets them again only if they hold markup.
  stopNodes: ['*.*.*.*', 'job.*'],
};

/** The elements of a document, parents first. Throws a LineError unless it is well-formed and whole. */
export function listElements(text: string): FlatElement[] {
  const lineAt = lineCounter(text);
  const start = PROLOG.exec(text)?.[0].length ?? 0;
  const xml = text.slice(start).trimEnd();
  const firstLine = lineAt(start);
  checkWellFormed(xml, firstLine);

  const rows: FlatElement[] = [];
  const metadata = XMLParser.getMetaDataSymbol() as symbol;
  let elements = 0;
  const parser = new XMLParser({
    ...OPTIONS,
    updateTag(name) {
      if (++elements <= MAX_ELEMENTS) return name;
      throw new Error(`The file has over ${MAX_ELEMENTS} elements.`);
    },
  });

  function parse(source: string, line: number): Node[] {
    try {
      return parser.parse(source);
    } catch (error) {
      throw new LineError(line, `This XML cannot be read: ${messageOf(error).slice(0, 200)}`);
    }
  }

  /** `offset` turns the parser's positions into those of `text`. */
  function addRows(nodes: Node[], depth: number, offset: number): void {
    for (const node of nodes) {
      const [name = '#'] = Object.keys(node);
      if (name.startsWith('#')) continue;
      const position = offset + (node[metadata] as { startIndex: number }).startIndex;
      const line = lineAt(position);
      if (depth === 0 && rows.length > 0)
        throw new LineError(line, 'The file has a second root element.');
      checkTag(name, node, depth, line);
      let children = node[name] as Node[];
      let childOffset = offset;
      const value = children[0]?.['#text'];
      if (typeof value === 'string' && value.includes('<')) {
        elements--; // The wrapper is no element of the file.
        children = parse(`<job>${value}</job>`, line)[0]?.job as Node[];
        childOffset = text.indexOf(`>${value}`, position) + 1 - '<job>'.length;
      }
      const localName = name.slice(name.indexOf(':') + 1).toLowerCase();
      rows.push([depth, localName, line, attributesOf(node, line), textOf(children, line)]);
      addRows(children, depth + 1, childOffset);
    }
  }

  addRows(parse(xml, firstLine), 0, start);
  return rows;
}

const writtenAttributes = (node: Node) =>
  Object.entries((node[':@'] ?? {}) as Record<string, string>);

/** Checks the limits, and two faults that the validator lets pass though they swallow other tags. */
function checkTag(name: string, node: Node, depth: number, line: number): void {
  const tag = name + writtenAttributes(node).flat().join('');
  const fail = (message: string) => new LineError(line, message);
  if (depth === MAX_DEPTH) throw fail(`Elements are nested more than ${MAX_DEPTH} levels deep.`);
  if (tag.length > MAX_TAG_LENGTH) throw fail(`A tag has over ${MAX_TAG_LENGTH} characters.`);
  if (name === '' || name.startsWith('!') || tag.includes('<')) {
    throw fail('A tag is not complete. Close its quotes, and in text write "<" as "&lt;".');
  }
}

function attributesOf(node: Node, line: number): [string, string][] {
  // Namespace declarations, xsi:schemaLocation and the like say nothing about jobs.
  return writtenAttributes(node)
    .filter(([key]) => key !== '@_xmlns' && !key.includes(':'))
    .map(([key, value]) => [key.slice(2).toLowerCase(), resolveReferences(value.trim(), line)]);
}

/** Space at either end is dropped, unless it is in CDATA or written as a reference. */
function textOf(nodes: Node[], line: number): string {
  let text = '';
  let space = '';
  for (const node of nodes) {
    const cdata = (node['#cdata'] as Node[] | undefined)?.[0]?.['#text'] as string | undefined;
    const written = (node['#text'] ?? '') as string;
    const rest = text === '' ? written.trimStart() : written;
    const words = rest.trimEnd();
    if (cdata !== undefined || words !== '') {
      text += space + (cdata ?? resolveReferences(words, line));
      space = '';
    }
    space += rest.slice(words.length);
  }
  return text;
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
      `${show(reference)} is not one of XML's own entities. Write the character itself.`,
    );
  });
}
