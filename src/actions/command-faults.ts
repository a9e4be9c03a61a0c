// Mistakes in a command that its exit code does not tell, or that the shell's words would hide.
import { open } from 'node:fs/promises';
import { delimiter, resolve } from 'node:path';
import { statOf } from '../definitions/watched.js';
import type { CommandAction } from '../model/action.js';

type Command = CommandAction['command'];

const ENDINGS = process.platform === 'win32' ? ['', '.exe', '.com'] : [''];

/** Refuses a shell line that was given as a program's name. The shell would print it, password and all. */
export function checkProgram(command: Command, cwd: string, env: CommandAction['env']): void {
  const program = typeof command === 'string' ? '' : (command[0] ?? '');
  if (!/[\s=]/.test(program)) return;
  const folders = [cwd, ...(env?.PATH ?? process.env.PATH ?? '').split(delimiter)];
  const isIn = (folder: string) =>
    ENDINGS.some((end) => statOf(resolve(cwd, folder, program + end)));
  if (folders.some(isIn)) return;
  throw new Error(
    'The first element of the command holds a space or "=", and no program has that name. Give ' +
      'each argument as an element of its own and variables in "env", or give the line as a string.',
  );
}

/** The system looks for an interpreter whose name ends in CR, and says that the script is not found. */
export async function lineEndingAdvice(command: Command, cwd: string): Promise<string> {
  const words = typeof command === 'string' ? command.split(/[\s;&|()'"]+/) : command;
  for (const word of words.slice(0, 50)) {
    if (!/^#![^\n]*\r\n/.test(await startOf(resolve(cwd, word)).catch(() => ''))) continue;
    return `. ${word} has Windows line endings (CRLF). Save it with LF.`;
  }
  return '';
}

async function startOf(path: string): Promise<string> {
  if (!statOf(path)?.isFile()) return '';
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(256)).finally(() => file.close());
  return buffer.toString('latin1');
}
