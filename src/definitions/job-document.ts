import { messageOf, type Problem } from '../model/problem.js';
import type { Task } from '../model/task.js';
import { show } from '../schedule/error.js';
import { FieldError, fieldOf } from './checks.js';
import { ChildValues, checkAttributes, childrenNamed, textOf } from './elements.js';
import type { Field, FieldType } from './field-row.js';
import { FIELDS } from './field-table.js';
import { parseJsonText } from './json-text.js';
import { LineError, Report } from './report.js';
import { MAX_TASK_BYTES, overLimit } from './task-args.js';
import { buildTask } from './task-input.js';
import { decode, lineWith, MAX_FILE_BYTES, UNREADABLE, UNREADABLE_ADVICE } from './text.js';
import { type Element, parseXmlInPlace } from './xml.js';

export const DOCUMENT_FIELDS = [...FIELDS.action, ...FIELDS.policy, ...FIELDS.task].filter(
  (field): field is Field & { document: string } => field.document !== undefined,
);
/** The types whose elements may have any length, and may say `format="json"`. */
const LONG_TYPES: FieldType[] = ['text', 'longText', 'name', 'path', 'json'];
const ELEMENT_OF_KEY = new Map(DOCUMENT_FIELDS.map(({ key, document }) => [key, document]));
const ELEMENTS = new Map(
  [...ELEMENT_OF_KEY.values(), 'async', 'argument'].map((name) => [name, ['format']]),
);

/**
 * Reads a ScriptQ job document. Relative paths start at `root`, since the document only passes
 * through its folder. With an error among the problems there is no task. It does not pause,
 * so a site reads a large document in a thread.
 */
export function readJobDocument(
  bytes: Uint8Array,
  file: string,
  root: string,
  maxTaskBytes = MAX_FILE_BYTES,
): { task: Task | null; wait: boolean; problems: Problem[] } {
  const report = new Report(file, 'queue');
  let values: ChildValues | undefined;
  try {
    values = new ChildValues(jobElement(bytes), ELEMENTS, report);
    const wait = values.flag('async') === false;
    return { task: readTask(values, root, maxTaskBytes, report), wait, problems: report.problems };
  } catch (error) {
    const field = fieldOf(error);
    const name = ELEMENT_OF_KEY.get(field) ?? field;
    const where = name === field ? '' : `<${name}>: `;
    if (values) report.error(values.lineOf(error, name), where + messageOf(error));
    else report.caught(error);
    return { task: null, wait: false, problems: report.problems };
  }
}

function jobElement(bytes: Uint8Array): Element {
  const text = decode(bytes);
  const job = parseXmlInPlace(text);
  if (job.name !== 'job')
    throw new LineError(job.line, `The root element must be <job>, not ${show(job.name)}.`);
  const unreadable = lineWith(text, UNREADABLE);
  if (unreadable) throw new LineError(unreadable, `This line ${UNREADABLE_ADVICE}`);
  return job;
}

function readTask(values: ChildValues, root: string, maxBytes: number, report: Report): Task {
  const input: Record<string, unknown> = {};
  const parseJson = limitedJsonParser(Math.max(maxBytes, MAX_TASK_BYTES));
  for (const { key, type, document: name, documentDefault } of DOCUMENT_FIELDS) {
    const value = LONG_TYPES.includes(type)
      ? contentOf(values.one(name), type, parseJson)
      : values.value(name, type);
    input[key] = value === undefined ? documentDefault : value;
  }

  // ScriptQ counts this delay in seconds, assumes VBScript, and lists arguments one by one.
  if (typeof input.retryDelay === 'number') input.retryDelay = Math.round(input.retryDelay * 1000);
  input.language = input.script === undefined ? undefined : (input.language ?? 'vbscript');
  const list = values.all('argument').map((argument) => argumentOf(argument, report, parseJson));
  if (list.length > 0) {
    if (input.args !== undefined)
      throw new FieldError('args', 'give either <args> or <argument>, not both.');
    input.args = list;
  }

  return buildTask(input, root, maxBytes);
}

function contentOf(element: Element | undefined, type: FieldType, parseJson: JsonParser): unknown {
  if (!element) return undefined;
  const { name, line, attributes } = element;
  const text = textOf(element);
  const format = attributes.get('format')?.toLowerCase() ?? (type === 'json' ? 'json' : 'text');
  if (format === 'text') return type === 'longText' ? text : text.trim();
  if (format !== 'json')
    throw new LineError(line, `The format of <${name}> must be "json" or "text".`);
  return parseJson(element);
}

type JsonParser = (element: Element) => unknown;

/**
 * Refuses a document's JSON before it is parsed, when its punctuation alone is over the limit.
 * Parsed, ten megabytes of `{},` would take hundreds.
 */
function limitedJsonParser(maxBytes: number): JsonParser {
  let spent = 0;
  return ({ name, line, text }) => {
    let inString = false;
    for (let index = 0; index < text.length; index++) {
      const character = text[index] as string;
      if (character === '"') inString = !inString;
      else if (character === '\\') index++;
      else if (!inString && '[]{},:'.includes(character)) spent++;
      if (spent > maxBytes) throw new LineError(line, `<${name}> ${overLimit(maxBytes)}`);
    }
    try {
      return parseJsonText(text, `<${name}>`);
    } catch (error) {
      throw new LineError(line, messageOf(error));
    }
  };
}

function argumentOf(argument: Element, report: Report, parseJson: JsonParser): unknown {
  const [value, second] = childrenNamed(argument, ['value'], report);
  if (!value || second)
    throw new LineError(argument.line, 'Each <argument> must hold one <value>.');
  checkAttributes(value, ['format'], report);
  return contentOf(value, 'longText', parseJson);
}
