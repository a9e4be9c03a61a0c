import type { Writable } from 'node:stream';
import type { RunContext } from '../model/action.js';
import { Child, type Exit } from './child.js';
import { drain, LineSplitter } from './output.js';

export interface Program {
  command: string | readonly string[];
  cwd: string;
  /** Also gets the standard output. */
  sink?: Writable;
}

const NICENESS = 10;

/**
 * Runs a program to its end, with its output going to the run, and lets `checkExit` throw if it
 * failed. `lastError` is its last line on stderr. What a failed program left in the background is
 * stopped, so that no retry overlaps it.
 */
export async function runProgram(
  { command, cwd, sink }: Program,
  run: RunContext,
  checkExit: (exit: Exit, lastError: string) => unknown,
): Promise<void> {
  run.signal.throwIfAborted();
  const child = start(command, cwd);
  let lastError = '';
  let running = true;
  const out = new LineSplitter(run.log);
  const err = new LineSplitter((text) => {
    run.log(text);
    lastError = text.trimEnd().split('\n').at(-1) || lastError;
  });
  child.stderr.on('data', (chunk: Buffer) => err.write(chunk));
  child.stdout.on('data', (chunk: Buffer) => {
    out.write(chunk);
    if (sink && !sink.write(chunk) && running) child.stdout.pause();
  });
  const stop = () => child.stop().catch(() => {});
  sink?.on('drain', () => child.stdout.resume()).on('error', stop);
  run.signal.addEventListener('abort', stop);

  try {
    const exit = await child.exited;
    running = false;
    await Promise.all([drain(child.stdout), drain(child.stderr)]);
    out.end();
    err.end();
    run.signal.throwIfAborted();
    if (sink?.errored) throw sink.errored;
    await checkExit(exit, lastError.trim().replace(/^(.{300}).+/su, '$1…'));
  } catch (error) {
    await child.stop();
    throw error;
  } finally {
    run.signal.removeEventListener('abort', stop);
    sink?.off('error', stop);
    child.release();
  }
}

function start(command: Program['command'], cwd: string): Child {
  const isLine = typeof command === 'string';
  if (process.platform === 'win32') {
    const shell = process.env.ComSpec ?? 'cmd.exe';
    const argv = isLine ? [shell, '/d', '/s', '/c', `"${command}"`] : command;
    const child = new Child(argv, { cwd, niceness: NICENESS, verbatim: isLine });
    child.endInput();
    return child;
  }
  // This shell waits for the line of input that `Child` asks for. It interprets no argument.
  const launcher = ['/bin/sh', '-c', 'read -r _ && exec "$@" </dev/null', 'sh'];
  const argv = isLine ? ['/bin/sh', '-c', command] : command;
  const child = new Child([...launcher, ...argv], { cwd, niceness: NICENESS });
  child.send('');
  return child;
}
