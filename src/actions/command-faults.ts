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

/** How dash, bash and BusyBox say that they could not start a program. */
const NOT_STARTED =
  /^\/bin\/sh: (?:(?:line )?\d+: )?([\w./~+-]+): (?:(?:command )?not found|No such file or directory|Permission denied|cannot execute.*|.*bad interpreter.*)$/gm;
/** With these, a line may be prepared for a program's absence. */
const HANDLES_FAILURE = /\|\||(^|[\s;(])(if|while|until|!)\s/;

/**
 * A pipeline has the exit code of its last program. This finds, in a line's error output, the
 * shell's own message that a program which feeds a pipe did not start.
 */
export function brokenPipeline(command: Command, errors: string): string | undefined {
  if (typeof command !== 'string' || !errors.includes('/bin/sh: ')) return undefined;
  const bare = command.replace(/\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs, '_').replace(/[<>]&/g, '>');
  if (HANDLES_FAILURE.test(bare)) return undefined;
  const feeders = bare
    .split(/[;&\n(]/)
    .flatMap((pipeline) => pipeline.split('|').slice(0, -1))
    .map((stage) => stage.split(/\s+/).find((word) => word !== '' && !word.includes('=')));
  return [...errors.matchAll(NOT_STARTED)].find(([, name]) => feeders.includes(name))?.[0];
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
