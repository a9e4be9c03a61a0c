import type { Task } from '../model/task.js';
import type { RawInput } from './checks.js';
import { PRIORITIES } from './field-table.js';
import { DOCUMENT_FIELDS } from './job-document.js';
import { MAX_FILE_BYTES } from './text.js';

const MAX_PLAIN_ARGUMENTS = 100;
/** What XML cannot hold, or a reader would not give back as it was. */
const NOT_PLAIN = /^\s|\s$|\]\]>|[^\t\n\x20-\x7e\xa0-\ud7ff\ue000-\ufffc\u{10000}-\u{10ffff}]/u;

/** A document that `readJobDocument` reads back as the same task. */
export function writeJobDocument(task: Task): string {
  const input = inputOf(task);
  const lines = DOCUMENT_FIELDS.flatMap((field) => {
    const value = input[field.key];
    if (value === undefined || value === (field.documentDefault ?? field.default)) return [];
    return field.key === 'args' ? argumentLines(value) : element(field.document, value);
  });
  const body = lines.map((line) => line && `  ${line}\n`).join('');
  const document = `<?xml version="1.0" encoding="UTF-8"?>\n<job>\n${body}</job>\n`;
  // A document that no reader would take must not be acknowledged.
  if (Buffer.byteLength(document) <= MAX_FILE_BYTES) return document;
  throw new Error(
    'The task is over the limit of 10 MB for a job document. Store its data elsewhere.',
  );
}

/** The task by the keys of the table, with each value as a document spells it. */
function inputOf(task: Task): RawInput {
  const { action, retryDelay } = task;
  const capture = 'capture' in action && action.capture;
  return {
    ...task,
    ...action,
    handler: action.type === 'handler' ? action.name : undefined,
    module: action.type === 'module' ? action.path : undefined,
    capture: capture ? (capture.append ? '>>' : '>') + capture.path : undefined,
    priority: PRIORITIES[task.priority - 1],
    retryDelay: retryDelay % 1000 ? `${retryDelay}ms` : String(retryDelay / 1000),
    runAt: task.runAt === 0 ? undefined : new Date(task.runAt).toISOString(),
  };
}

function argumentLines(args: unknown): string[] {
  const plain =
    Array.isArray(args) &&
    args.length > 0 &&
    args.length <= MAX_PLAIN_ARGUMENTS &&
    args.every((value) => typeof value === 'string');
  return plain
    ? args.map((value) => `<argument>${element('value', value)}</argument>`)
    : [jsonElement('args', args)];
}

function element(name: string, value: unknown): string {
  if (value === null) return '';
  if (typeof value === 'number') return `<${name}>${value}</${name}>`;
  if (typeof value === 'boolean') return `<${name}>${value ? 'yes' : 'no'}</${name}>`;
  if (typeof value !== 'string' || value === '' || NOT_PLAIN.test(value))
    return jsonElement(name, value);
  return `<${name}>${/[<>&]/.test(value) ? `<![CDATA[${value}]]>` : value}</${name}>`;
}

function jsonElement(name: string, value: unknown): string {
  const text = JSON.stringify(value).replace(
    /(?<=\]\])>|[\ufffd-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `<${name} format="json"><![CDATA[${text}]]></${name}>`;
}
