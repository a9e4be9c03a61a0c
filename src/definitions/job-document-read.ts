import { messageOf, type Problem } from '../model/problem.js';
import type { Task } from '../model/task.js';
import { FieldError, fieldOf, quote } from './checks.js';
import { checkAttributes, childrenNamed, textOf, Values } from './elements.js';
import { DOCUMENT_FIELDS, shortValue } from './field-element.js';
import type { FieldType } from './field-row.js';
import { JsonBudget } from './json-budget.js';
import { parsePath } from './paths.js';
import { LineError, Report } from './report.js';
import { buildTask, MAX_TASK_BYTES } from './task-input.js';
import { decode, LineCounter, MAX_FILE_BYTES, UNREADABLE, UNREADABLE_ADVICE } from './text.js';
import { type Element, parseXml } from './xml.js';

/** The types whose elements may have any length, and may say `format="json"`. */
const LONG_TYPES: FieldType[] = ['text', 'longText', 'name', 'path', 'json'];
const ELEMENT_OF_KEY = new Map(DOCUMENT_FIELDS.map(({ key, document }) => [key, document]));
const ELEMENTS = new Map(
  [...ELEMENT_OF_KEY.values(), 'async', 'cwd', 'argument'].map((name) => [name, ['format']]),
);

/**
 * Reads a ScriptQ job document. Relative paths start at `root`, since the document only passes
 * through its folder. With an error among the problems there is no task.
 */
export async function readJobDocument(
  bytes: Uint8Array,
  file: string,
  root: string,
  maxTaskBytes = MAX_FILE_BYTES,
): Promise<{ task: Task | null; wait: boolean; problems: Problem[] }> {
  const report = new Report(file, 'queue');
  let values: Values | undefined;
  try {
    values = new Values(await jobElement(bytes), ELEMENTS, report);
    const wait = values.flag('async') === false;
    return { task: readTask(values, root, maxTaskBytes, report), wait, problems: report.problems };
  } catch (error) {
    const field = fieldOf(error) ?? '';
    const name = ELEMENT_OF_KEY.get(field) ?? field;
    if (values) {
      const where = name === field ? '' : `<${name}>: `;
      report.error(
        values.lineOf(error, () => name),
        where + messageOf(error),
      );
    } else report.caught(error);
    return { task: null, wait: false, problems: report.problems };
  }
}

async function jobElement(bytes: Uint8Array): Promise<Element> {
  const text = decode(bytes);
  const job = await parseXml(text);
  if (job.name !== 'job')
    throw new LineError(job.line, `The root element must be <job>, not ${quote(job.name)}.`);
  if (!text.includes(UNREADABLE)) return job;
  throw new LineError(
    new LineCounter(text).at(text.indexOf(UNREADABLE)),
    `This line ${UNREADABLE_ADVICE}`,
  );
}

function readTask(values: Values, root: string, maxBytes: number, report: Report): Task {
  const input: Record<string, unknown> = {};
  const json = new JsonBudget(Math.max(maxBytes, MAX_TASK_BYTES));
  for (const { key, type, document: name, documentDefault } of DOCUMENT_FIELDS) {
    const value = LONG_TYPES.includes(type)
      ? contentOf(values.one(name), type, json)
      : shortValue(values, name, type);
    input[key] = value === undefined ? documentDefault : value;
  }

  // ScriptQ counts this delay in seconds, assumes VBScript, and lists arguments one by one.
  if (typeof input.retryDelay === 'number') input.retryDelay = Math.round(input.retryDelay * 1000);
  input.language = input.script === undefined ? undefined : (input.language ?? 'vbscript');
  const list = values.all('argument').map((argument) => argumentOf(argument, report, json));
  if (list.length > 0) {
    if (input.args !== undefined)
      throw new FieldError('args', 'give either <args> or <argument>, not both.');
    input.args = list;
  }

  const task = buildTask(input, root, maxBytes);
  const cwd = contentOf(values.one('cwd'), 'path', json);
  if (cwd === undefined) return task;
  if (task.action.type !== 'command') throw new FieldError('cwd', 'cwd goes only with command.');
  task.action.cwd = parsePath(cwd, 'cwd', root);
  return task;
}

function contentOf(element: Element | undefined, type: FieldType, json: JsonBudget): unknown {
  if (!element) return undefined;
  const { name, line, attributes } = element;
  const text = textOf(element);
  const format = attributes.get('format')?.toLowerCase() ?? (type === 'json' ? 'json' : 'text');
  if (format === 'text') return type === 'longText' ? text : text.trim();
  if (format !== 'json')
    throw new LineError(line, `The format of <${name}> must be "json" or "text".`);
  json.spend(text, element);
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may be a password.
    throw new LineError(line, `<${name}> is not valid JSON.`);
  }
}

function argumentOf(argument: Element, report: Report, json: JsonBudget): unknown {
  const [value, second] = childrenNamed(argument, ['value'], report);
  if (!value || second)
    throw new LineError(argument.line, 'Each <argument> must hold one <value>.');
  checkAttributes(value, ['format'], report);
  return contentOf(value, 'longText', json);
}
