import type { Task } from '../model/task.js';
import { PRIORITIES } from './policy.js';
import { MAX_FILE_BYTES } from './text.js';

const MAX_PLAIN_ARGUMENTS = 100;
/** What XML cannot hold, or a reader would not give back as it was. */
const NOT_PLAIN = /^\s|\s$|\]\]>|[^\t\n\x20-\x7e\xa0-\ud7ff\ue000-\ufffc\u{10000}-\u{10ffff}]/u;

/** A document that `readJobDocument` reads back as the same task. */
export function writeJobDocument(task: Task): string {
  const lines = [
    ...actionLines(task.action),
    element('id', task.id),
    element('group-id', task.group),
    element('description', task.description || null),
    element('priority', PRIORITIES[task.priority - 1]),
    element('timeout', String(task.timeout)),
    element('retry-count', String(task.retries)),
    element(
      'retry-delay',
      task.retryDelay % 1000 ? `${task.retryDelay}ms` : String(task.retryDelay / 1000),
    ),
    element('retry-interrupted', task.retryInterrupted ? null : 'no'),
    element('isolate', task.isolate ? 'yes' : null),
    element('run-at', task.runAt === 0 ? null : new Date(task.runAt).toISOString()),
    ...argumentLines(task.args),
  ];
  const body = lines.map((line) => line && `  ${line}\n`).join('');
  const document = `<?xml version="1.0" encoding="UTF-8"?>\n<job>\n${body}</job>\n`;
  // A document that no reader would take must not be acknowledged.
  if (Buffer.byteLength(document) <= MAX_FILE_BYTES) return document;
  throw new Error(
    'The task is over the limit of 10 MB for a job document. Store its data elsewhere.',
  );
}

function actionLines(action: Task['action']): string[] {
  if (action.type === 'handler') return [element('handler', action.name)];
  if (action.type === 'module') return [element('module', action.path)];
  if (action.type === 'script') {
    const language = action.language === 'vbscript' ? 'VBScript' : 'JavaScript';
    return [element('language', language), element('script', action.script)];
  }
  const capture = action.capture && (action.capture.append ? '>>' : '>') + action.capture.path;
  if (action.type === 'command') {
    return [
      element('command', action.command),
      element('cwd', action.cwd),
      element('capture', capture),
    ];
  }
  return [
    element('url', action.url),
    element('method', action.method),
    element('headers', Object.keys(action.headers).length > 0 ? action.headers : null),
    element('body', action.body),
    element('auth', action.auth),
    element('capture', capture),
  ];
}

function argumentLines(args: unknown): string[] {
  if (args === undefined) return [];
  const plain =
    Array.isArray(args) &&
    args.length > 0 &&
    args.length <= MAX_PLAIN_ARGUMENTS &&
    args.every((value) => typeof value === 'string');
  return plain
    ? args.map((value) => `<argument>${element('value', value)}</argument>`)
    : [json('args', args)];
}

function element(name: string, value: unknown): string {
  if (value === null) return '';
  if (typeof value !== 'string' || value === '' || NOT_PLAIN.test(value)) return json(name, value);
  return `<${name}>${/[<>&]/.test(value) ? `<![CDATA[${value}]]>` : value}</${name}>`;
}

function json(name: string, value: unknown): string {
  const text = JSON.stringify(value).replace(
    /(?<=\]\])>|[\ufffd-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `<${name} format="json"><![CDATA[${text}]]></${name}>`;
}
