import type { Action, CommandAction, Handler, ScriptAction } from '../model/action.js';
import {
  FieldError,
  filledText,
  identifier,
  kindOf,
  type RawInput,
  text,
  wrong,
} from './checks.js';
import { FIELDS } from './field-table.js';
import { parseCapture, parsePath } from './paths.js';
import { parseUrlAction } from './url-action.js';

type Kind = 'run' | 'handler' | 'module' | 'url' | 'command' | 'script';

/** Null for a key that names a kind of action. For one such as `method`, the kinds that take it. */
const KINDS_OF_KEY = new Map<string, readonly string[] | null>([
  ['run', null],
  ...FIELDS.action.map(({ key, goesWith = null }) => [key, goesWith] as const),
]);

/** Relative paths start at `folder`. With `current`, the keys of `input` are merged over it. */
export function parseAction(input: RawInput, folder: string, current?: Action): Action {
  switch (kindIn(input, current)) {
    case 'run':
      if (typeof input.run === 'function') return { type: 'function', run: input.run as Handler };
      throw new FieldError('run', `run must be a function, not ${kindOf(input.run)}.`);
    case 'handler':
      return { type: 'handler', name: identifier(input.handler, 'handler') };
    case 'module':
      return { type: 'module', path: parsePath(input.module, 'module', folder) };
    case 'url':
      return parseUrlAction(input, folder, current?.type === 'url' ? current : undefined);
    case 'command':
      return parseCommand(input, folder, current?.type === 'command' ? current : undefined);
    case 'script':
      return parseScript(input, current?.type === 'script' ? current : undefined);
  }
}

/** Walks the few keys that were given, which costs `enqueue` less than asking for each one. */
function kindIn(input: RawInput, current?: Action): Kind {
  let kind: Kind | undefined;
  let hasDetails = false;
  for (const key in input) {
    const kinds = KINDS_OF_KEY.get(key);
    if (kinds === undefined || input[key] === undefined) continue;
    if (kinds) hasDetails = true;
    else if (kind) throw new FieldError(key, `give only one of ${kind} and ${key}.`);
    else kind = key as Kind;
  }
  kind ??= current?.type as Kind | undefined;
  if (!kind) {
    throw new FieldError(
      '',
      'no action. Give one of handler, module, url, command and script, or run for a job.',
    );
  }
  if (hasDetails) checkDetails(input, kind);
  return kind;
}

function checkDetails(input: RawInput, kind: Kind): void {
  for (const [key, kinds] of KINDS_OF_KEY) {
    if (!kinds || input[key] === undefined || kinds.includes(kind)) continue;
    throw new FieldError(key, `${key} goes only with ${kinds.join(' or ')}.`);
  }
}

function parseCommand(input: RawInput, folder: string, current?: CommandAction): CommandAction {
  const value = input.command ?? current?.command;
  const words = Array.isArray(value) ? Array.from(value) : [value];
  if (words.some((word) => typeof word !== 'string' || word.includes('\0'))) {
    throw new FieldError(
      'command',
      'command must be a string or an array of strings, with no NUL.',
    );
  }
  const first = filledText(words[0] ?? '', 'command');
  return {
    type: 'command',
    command: Array.isArray(value) ? words : first,
    cwd: current?.cwd ?? folder,
    capture:
      input.capture === undefined && current
        ? current.capture
        : parseCapture(input.capture, folder),
  };
}

function parseScript(input: RawInput, current?: ScriptAction): ScriptAction {
  const script = filledText(input.script ?? current?.script, 'script');
  const written = text(input.language ?? current?.language ?? 'javascript', 'language');
  if (/^(javascript|jscript|js)$/i.test(written)) {
    return { type: 'script', script, language: 'javascript' };
  }
  if (/^(vbscript|vbs)$/i.test(written)) return { type: 'script', script, language: 'vbscript' };
  throw wrong('language', 'JavaScript or VBScript', written);
}
