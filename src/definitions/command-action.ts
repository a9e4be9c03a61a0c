// No message here shows a command's arguments or a variable's value.
import type { CommandAction } from '../model/action.js';
import { show } from '../schedule/error.js';
import { fault, filledText, isPlain, kindOf, type RawInput } from './checks.js';
import { parseCapture, parsePath } from './paths.js';

/** Linux starts no program that has a longer variable. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 2;

/** With `current`, the keys that `input` leaves out keep their values. Null drops one. */
export function parseCommand(
  input: RawInput,
  folder: string,
  current?: CommandAction,
): CommandAction {
  const value = input.command ?? current?.command;
  const words = Array.isArray(value) ? Array.from(value) : [value];
  if (words.some((word) => typeof word !== 'string' || word.includes('\0'))) {
    throw fault('command', 'must be a string or an array of strings, with no NUL.');
  }
  const first = filledText(words[0] ?? '', 'command');
  const { cwd = current?.cwd } = input;
  const env = input.env === undefined ? current?.env : parseEnv(input.env);
  return {
    type: 'command',
    command: Array.isArray(value) ? words : first,
    cwd: cwd == null ? folder : parsePath(cwd, 'cwd', folder),
    ...(env && { env }),
    capture: parseCapture(input.capture, folder, current?.capture),
  };
}

function parseEnv(value: unknown): CommandAction['env'] {
  if (value === null) return undefined;
  if (value === process.env) {
    throw fault(
      'env',
      "needs only what is to be added: a command has the site's variables anyway.",
    );
  }
  if (!isPlain(value)) throw fault('env', `must be a plain object, not ${kindOf(value)}.`);
  const variables = Object.entries(value).filter(([, content]) => content !== undefined);
  for (const [index, [name, content]] of variables.entries()) {
    // A bad name is not shown: it may be a whole "NAME=secret" line.
    if (!/^[a-z_]\w*$/i.test(name)) {
      throw fault(
        'env',
        `has a bad name for variable ${index + 1}. Use letters, digits and _, with no digit first.`,
      );
    }
    if (typeof content !== 'string' || content.includes('\0')) {
      throw fault('env', `must give ${show(name)} a string with no NUL.`);
    }
    if (Buffer.byteLength(name + content) > MAX_VARIABLE_BYTES) {
      throw fault('env', `gives ${show(name)} over 128 kB. Pass such data in a file.`);
    }
  }
  return variables.length > 0 ? (Object.fromEntries(variables) as CommandAction['env']) : undefined;
}
