import { resolve } from 'node:path';
import type { Writable } from 'node:stream';
import type { ActionCall, CommandAction } from '../model/action.js';
import { withCapture } from './capture.js';
import { Child, type ChildOptions, describeExit, type Exit } from './child.js';
import { checkProgram, lineEndingAdvice } from './command-faults.js';
import { PIPELINE_FAILURE, withPipefail } from './pipefail.js';
import { masking, secretsOfVariables } from './secret-variables.js';

const NICENESS = 10;

/** A shell that waits for the line of input that `Child` asks for, and interprets no argument. */
const LAUNCHER = ['/bin/sh', '-c', 'read -r _ && exec "$@" </dev/null', 'sh'];

export function runCommand(
  { command, cwd, env, capture }: CommandAction,
  call: ActionCall,
): Promise<void> {
  return withCapture(capture, call, (sink) =>
    runProgram({ command, cwd, env, sink }, call, async (exit, lastError, stage) => {
      if (exit.code === 0) return;
      const mayBeScript = exit.code === 126 || exit.code === 127;
      const advice = mayBeScript ? await lineEndingAdvice(command, resolve(call.root, cwd)) : '';
      const where = stage
        ? ` in program ${stage} of a pipeline (if that may fail, write "(program || true) | …")`
        : '';
      // An alert leaves out what follows the colon.
      const detail = lastError ? `: ${lastError}${advice}` : advice || '.';
      throw new Error(`The command ${describeExit(exit)}${where}${detail}`);
    }),
  );
}

/**
 * Runs a program to its end, and lets `checkExit` throw if it failed. `lastError` is its last line
 * on stderr, and `stage` the number of the earlier program of a pipeline whose exit code this is.
 * With a `sink`, its standard output goes there and not to the run, since it may be a
 * database dump. What a failed program left in the background is stopped, so no retry overlaps it.
 */
export async function runProgram(
  { command, cwd, env, sink }: Pick<CommandAction, 'command' | 'cwd' | 'env'> & { sink?: Writable },
  call: ActionCall,
  checkExit: (exit: Exit, lastError: string, stage?: string) => void | Promise<void>,
): Promise<void> {
  const { signal } = call.run;
  const mask = masking(secretsOfVariables(env ?? {}));
  const log = (text: string) => call.run.log(mask(text));
  signal.throwIfAborted();
  const folder = resolve(call.root, cwd);
  checkProgram(command, folder, env);
  const child = start(command, { cwd: folder, env, niceness: NICENESS });
  if (sink) child.copyOutput(sink);
  await child.supervise(signal, async () => {
    let lastError = '';
    let pipeline: string[] = [];
    const exit = await child.readLines(sink ? () => {} : log, (text) => {
      const masked = mask(text);
      call.run.log(masked);
      pipeline = PIPELINE_FAILURE.exec(text) ?? pipeline;
      lastError = masked.replace(PIPELINE_FAILURE, '').trimEnd().split('\n').at(-1) || lastError;
    });
    signal.throwIfAborted();
    if (sink?.errored) throw sink.errored;
    if (exit.code !== null) call.setCode(exit.code);
    const stage = Number(pipeline[2]) === exit.code ? pipeline[1] : undefined;
    await checkExit(exit, lastError.trim().replace(/^(.{300}).+/su, '$1…'), stage);
  });
  child.release();
}

function start(command: string | string[], options: ChildOptions): Child {
  const isLine = typeof command === 'string';
  if (process.platform === 'win32') {
    const shell = process.env.ComSpec ?? 'cmd.exe';
    const argv = isLine ? [shell, '/d', '/s', '/c', `"${command}"`] : command;
    const child = new Child(argv, { ...options, verbatim: isLine });
    child.endInput();
    return child;
  }
  const argv = isLine ? ['/bin/sh', '-c', withPipefail(command)] : command;
  const child = new Child([...LAUNCHER, ...argv], options);
  child.send('');
  return child;
}
