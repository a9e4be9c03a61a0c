// The flags that the table of fields gives to `schedule`, `edit` and `queue add`.

import { readFileSync, statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import {
  FIELDS,
  type Field,
  parseJsonText,
  parseMoment,
  parseScheduleText,
  resolvePath,
} from '../tools.js';
import { decodeText } from './decode.js';
import { path, repeated, wholeNumber } from './flags.js';

const MAX_SCRIPT_BYTES = 10 * 1024 * 1024;

/** Commander's values, by the flags' names in camel case. */
export type FlagValues = Record<string, unknown>;

/** Fields under their headings in the help. */
type Groups = Record<string, Field[]>;

const SHARED = { 'Action (one of the first five):': FIELDS.action, 'Policy:': FIELDS.policy };
export const JOB_FLAGS: Groups = { 'Job:': FIELDS.settings, ...SHARED };
export const TASK_FLAGS: Groups = { 'Task:': FIELDS.task, ...SHARED };

export function fieldFlags(command: Command, groups: Groups): Command {
  for (const [heading, fields] of Object.entries(groups)) {
    command.optionsGroup(heading);
    for (const option of fields.flatMap(optionsOf)) command.addOption(option);
  }
  return command;
}

function optionsOf(field: Field): Option[] {
  const { key, type, flag, choices = {} } = field;
  if (!flag) return [];
  const option = new Option(...flag);
  if (type === 'choice') option.choices(Object.keys(choices));
  if (type === 'path' || key === 'script') option.argParser(path);
  if (key === 'headers' || key === 'env') option.argParser(repeated);
  if (key === 'capture') option.argParser(absoluteCapture);
  if (type === 'count') {
    option.argParser((text) => (isNone(field, text) ? text : wholeNumber(text)));
  }
  const hasOpposite = type === 'boolean' && field.default !== undefined;
  return hasOpposite ? [option, new Option(`--no-${option.name()}`, 'do not')] : [option];
}

/** Commander cannot hold null as a flag's value, so "none" stays a word until `inputOf`. */
const isNone = (field: Field, text: unknown) =>
  field.type === 'count' && field.default === null && text === 'none';

/** What names no file is left as it is, for the cron to drop or refuse. */
function absoluteCapture(text: string): string {
  const [, arrows = '>', file = ''] = /^(>>?)?\s*(.*)$/s.exec(text.trim()) ?? [];
  return /^(nul)?$|^>|\/$/i.test(file) ? text : arrows + resolvePath(file);
}

/** The flags as the cron's methods take them, which then check them. */
export function inputOf<Input>(groups: Groups, flags: FlagValues, timezone: string): Input {
  const input: Record<string, unknown> = {};
  for (const field of Object.values(groups).flat()) {
    const option = field.flag && new Option(field.flag[0]);
    const given = option && flags[option.attributeName()];
    if (given !== undefined) input[field.key] = convert(field, given, `${option?.long}`, timezone);
  }
  if (/\.vbs$/i.test(String(flags.script))) input.language ??= 'vbscript';
  return input as Input;
}

function convert(field: Field, given: unknown, flag: string, timezone: string): unknown {
  const { key, type } = field;
  const text = String(given);
  if (key === 'script') return readScript(text);
  if (key === 'headers')
    return byName((given as string[]).map(parseHeader), flag, (name) => name.toLowerCase());
  if (key === 'env') return byName((given as string[]).map(parseVariable), flag, String);
  if (key === 'auth') {
    const [username, password] = splitAt(':', text, '--auth takes user:password');
    return { username, password };
  }
  if (type === 'json') return parseJson(text, flag, FIELDS.task.includes(field));
  if (type === 'schedule') return parseScheduleText(text);
  if (type === 'date') return parseMoment(text, timezone, flag);
  if (type === 'priority' && /^\d+$/.test(text)) return Number(text);
  return isNone(field, given) ? null : given;
}

function parseJson(text: string, flag: string, isOfTask: boolean): unknown {
  try {
    return parseJsonText(text, flag);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const other = isOfTask ? ', or use --arg for plain text' : '';
    throw new Error(`${flag} is not JSON. Write, say, '{"to": "ada"}'${other}.`);
  }
}

/** The later of two values for one name would replace the earlier in silence. */
function byName(pairs: string[][], flag: string, keyOf: (name: string) => string): object {
  const keys = pairs.map(([name = '']) => keyOf(name));
  const twice = keys.find((key, index) => keys.indexOf(key) < index);
  if (twice === undefined) return Object.fromEntries(pairs);
  throw new Error(`${flag} "${twice}" is given twice. Join the values, or keep one.`);
}

function parseHeader(text: string): string[] {
  return splitAt(':', text, '--header takes "name: value"').map((part) => part.trim());
}

const parseVariable = (text: string) => splitAt('=', text, '--env takes NAME=value');

/** The error does not quote the text, which may be a secret. */
function splitAt(mark: string, text: string, message: string): [string, string] {
  const at = text.indexOf(mark);
  if (at < 0) throw new Error(message);
  return [text.slice(0, at), text.slice(at + 1)];
}

function readScript(file: string): string {
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat?.isFile()) throw new Error(`--script: there is no file ${file}`);
  if (stat.size > MAX_SCRIPT_BYTES) throw new Error(`--script: ${file} is over 10 MB`);
  return decodeText(readFileSync(file), `--script: ${file}`);
}
