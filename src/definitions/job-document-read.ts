import { messageOf, type Problem } from '../model/problem.js';
import type { Task } from '../model/task.js';
import { checkAttributes, childrenNamed, textOf, Values } from './elements.js';
import { FieldError, fieldOf, quote, wrong } from './fields.js';
import { JsonBudget } from './json-budget.js';
import { runAtOnce } from './pace.js';
import { parsePath } from './paths.js';
import { LineError, Report } from './report.js';
import { buildTask, MAX_TASK_BYTES } from './task-input.js';
import { decode, Lines, MAX_FILE_BYTES, UNREADABLE, UNREADABLE_ADVICE } from './text.js';
import type { Element } from './xml.js';

const SAME_NAME =
  'handler module url method headers body auth command capture script language id description args';
/** The elements that are simply handed on, by the task's key that each becomes. */
const PASSED_ON = new Map([
  ...SAME_NAME.split(' ').map((name) => [name, name] as const),
  ['group', 'group-id'],
]);
const RENAMED = new Map([
  ...PASSED_ON,
  ['retries', 'retry-count'],
  ['retryDelay', 'retry-delay'],
  ['retryInterrupted', 'retry-interrupted'],
  ['runAt', 'run-at'],
]);
const ELEMENTS = new Map(
  [...RENAMED.values(), 'priority', 'timeout', 'isolate', 'async', 'cwd', 'argument'].map(
    (name) => [name, ['format']],
  ),
);
const ALWAYS_JSON = ['args', 'headers', 'auth'];

/**
 * Reads a ScriptQ job document. Relative paths start at `root`, since the document only passes
 * through its folder. With an error among the problems there is no task.
 */
export function readJobDocument(
  bytes: Uint8Array,
  file: string,
  root: string,
  maxTaskBytes = MAX_FILE_BYTES,
): { task: Task | null; wait: boolean; problems: Problem[] } {
  const report = new Report(file, 'queue');
  let values: Values | undefined;
  try {
    values = new Values(jobElement(bytes), ELEMENTS, report);
    const wait = values.flag('async') === false;
    return { task: readTask(values, root, maxTaskBytes, report), wait, problems: report.problems };
  } catch (error) {
    const field = fieldOf(error) ?? '';
    const name = RENAMED.get(field) ?? field;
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

function jobElement(bytes: Uint8Array): Element {
  const { parseXml } = require('./xml.js') as typeof import('./xml.js');
  const text = decode(bytes);
  const job = runAtOnce(parseXml(text));
  if (job.name !== 'job')
    throw new LineError(job.line, `The root element must be <job>, not ${quote(job.name)}.`);
  if (!text.includes(UNREADABLE)) return job;
  throw new LineError(
    new Lines(text).at(text.indexOf(UNREADABLE)),
    `This line ${UNREADABLE_ADVICE}`,
  );
}

function readTask(values: Values, root: string, maxBytes: number, report: Report): Task {
  const input: Record<string, unknown> = {};
  const json = new JsonBudget(Math.max(maxBytes, MAX_TASK_BYTES));
  for (const [key, name] of PASSED_ON) {
    const element = values.one(name);
    if (element) input[key] = contentOf(element, name === 'script' || name === 'body', json);
  }
  const delay = values.number('retry-delay');
  const list = values.all('argument').map((argument) => argumentOf(argument, report, json));
  if (list.length > 0) {
    if ('args' in input)
      throw new FieldError('args', 'give either <args> or <argument>, not both.');
    input.args = list;
  }
  if ('script' in input) input.language ??= 'vbscript';
  else delete input.language;
  Object.assign(input, {
    priority: values.number('priority'),
    timeout: values.number('timeout') ?? 5000,
    retries: values.number('retry-count'),
    retryDelay: typeof delay === 'number' ? Math.round(delay * 1000) : delay,
    retryInterrupted: values.flag('retry-interrupted'),
    isolate: values.flag('isolate'),
    runAt: instantOf(values.text('run-at')),
  });
  const task = buildTask(input, root, maxBytes);
  const cwd = values.one('cwd');
  if (cwd) {
    if (task.action.type !== 'command') throw new FieldError('cwd', 'cwd goes only with command.');
    task.action.cwd = parsePath(contentOf(cwd, false, json), 'cwd', root);
  }
  return task;
}

function contentOf(element: Element, exact: boolean, json: JsonBudget): unknown {
  const { name, line, attributes } = element;
  const text = textOf(element);
  const format =
    attributes.get('format')?.toLowerCase() ?? (ALWAYS_JSON.includes(name) ? 'json' : 'text');
  if (format === 'text') return exact ? text : text.trim();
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
  return contentOf(value, true, json);
}

function instantOf(text: string | undefined): Date | undefined {
  if (text === undefined) return undefined;
  // With no offset, the instant would depend on the zone of whichever process reads the file.
  const day = /^([+\d]\d{3,6}-\d\d-\d\d)[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:\d\d)$/.exec(text)?.[1];
  if (day && new Date(day).toJSON()?.startsWith(day)) return new Date(text);
  throw wrong('run-at', 'a time with an offset, such as 2027-02-14T18:30:00Z', text);
}
