import type { Action, Handler, ScriptAction } from '../model/action.js';
import {
  FieldError,
  fault,
  filledText,
  identifier,
  kindOf,
  type RawInput,
  text,
  wrong,
} from './checks.js';
import { parseCommand } from './command-action.js';
import { FIELDS } from './field-table.js';
import { parsePath } from './paths.js';
import { parseUrlAction } from './url-action.js';

const KINDS = ['run', 'handler', 'module', 'url', 'command', 'script'] as const;
type Kind = (typeof KINDS)[number];

/** Relative paths start at `folder`. With `current`, the keys of `input` are merged over it. */
export function parseAction(input: RawInput, folder: string, current?: Action): Action {
  switch (kindIn(input, current)) {
    case 'run':
      if (typeof input.run === 'function') return { type: 'function', run: input.run as Handler };
      throw fault('run', `must be a function, not ${kindOf(input.run)}.`);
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

/** The one kind of action that `input` names, and that all its other keys must go with. */
function kindIn(input: RawInput, current?: Action): Kind {
  const [kind = current?.type as Kind, second] = KINDS.filter((key) => input[key] !== undefined);
  if (second) throw new FieldError(second, `give only one of ${kind} and ${second}.`);
  if (!kind) {
    throw new FieldError(
      '',
      'no action. Give one of handler, module, url, command and script, or run for a job.',
    );
  }
  for (const { key, goesWith } of FIELDS.action) {
    if (!goesWith || input[key] === undefined || goesWith.includes(kind)) continue;
    throw fault(key, `goes only with ${goesWith.join(' or ')}.`);
  }
  return kind;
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

/** Throws if the action cannot have `isolate`. */
export function checkIsolated({ type }: Action): void {
  if (type !== 'function' && type !== 'handler') return;
  throw fault(
    'isolate',
    `needs a module: a ${type} cannot leave the site's process. Move it to a file of its own, or drop isolate.`,
  );
}
