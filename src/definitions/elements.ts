import { messageOf } from '../model/problem.js';
import { FieldError, wrong } from './checks.js';
import type { FieldType } from './field-row.js';
import { parseJsonText } from './json-text.js';
import { LineError, type Report } from './report.js';
import { flagOrText, numberOrText } from './text.js';
import type { Element } from './xml.js';

const MAX_VALUE_LENGTH = 4096;

/** The children of an element whose children each hold one value. */
export class ChildValues {
  private readonly byName = new Map<string, Element[]>();

  /** `known` gives each child's name and the attributes that it may have. */
  constructor(
    readonly parent: Element,
    known: ReadonlyMap<string, readonly string[]>,
    report: Report,
  ) {
    for (const child of parent.children) {
      const attributes = known.get(child.name);
      if (!attributes) {
        report.unknown(child.line, 'element', child.name, known.keys());
        continue;
      }
      checkAttributes(child, attributes, report);
      const same = this.byName.get(child.name);
      if (same) same.push(child);
      else this.byName.set(child.name, [child]);
    }
  }

  all(name: string): readonly Element[] {
    return this.byName.get(name) ?? [];
  }

  /** An empty element counts as a missing one. */
  one(name: string): Element | undefined {
    const all = this.all(name);
    const filled = all.filter((element) => textOf(element) !== '');
    const other = filled.find((element) => element.text !== filled[0]?.text);
    if (other) throw new LineError(other.line, `<${name}> is given twice. Keep one of them.`);
    return filled[0];
  }

  /** A short value, such as a number or a path. */
  text(name: string): string | undefined {
    const text = this.one(name)?.text.trim() ?? '';
    if (text.length <= MAX_VALUE_LENGTH) return text || undefined;
    throw new FieldError(name, `<${name}> has over ${MAX_VALUE_LENGTH} characters.`);
  }

  /** The value of a one-line element, as `enqueue` or `schedule` would take it. */
  value(name: string, type: FieldType): unknown {
    if (type === 'boolean') return this.flag(name);
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (type === 'json') return jsonOf(text, name);
    if (type === 'count' || type === 'duration' || type === 'priority') return numberOrText(text);
    return type === 'date' ? dateOf(text, name) : text;
  }

  flag(name: string): boolean | undefined {
    const text = this.text(name);
    const value = text === undefined ? undefined : flagOrText(text);
    if (typeof value !== 'string') return value;
    throw wrong(name, '1 or 0, true or false, or yes or no', value);
  }

  /** The line of an error that is about the element called `name`. */
  lineOf(error: unknown, name: string): number {
    return (error instanceof LineError ? error : (this.all(name)[0] ?? this.parent)).line;
  }
}

function jsonOf(text: string, name: string): unknown {
  try {
    return parseJsonText(text, `<${name}>`);
  } catch (error) {
    throw new FieldError(name, messageOf(error));
  }
}

function dateOf(text: string, name: string): Date {
  // With no offset, the instant would depend on the zone of whichever process reads the file.
  const day = /^([+\d]\d{3,6}-\d\d-\d\d)[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:\d\d)$/.exec(text)?.[1];
  if (day && new Date(day).toJSON()?.startsWith(day)) return new Date(text);
  throw wrong(name, 'a time with an offset, such as 2027-02-14T18:30:00Z', text);
}

export function textOf(element: Element): string {
  const child = element.children[0];
  if (!child) return element.text;
  throw new LineError(
    child.line,
    `<${element.name}> must hold only text. Wrap markup in <![CDATA[ ]]>.`,
  );
}

export function checkAttributes(element: Element, known: readonly string[], report: Report): void {
  for (const name of element.attributes.keys()) {
    if (!known.includes(name)) report.unknown(element.line, 'attribute', name, known);
  }
}

export function childrenNamed(parent: Element, names: string[], report: Report): Element[] {
  return parent.children.filter(({ name, line }) => {
    if (!names.includes(name)) report.unknown(line, 'element', name, names);
    return names.includes(name);
  });
}
