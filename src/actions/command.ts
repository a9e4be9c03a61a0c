import { resolve } from 'node:path';
import type { Attempt, CommandAction } from '../model/action.js';
import { withCapture } from './capture.js';
import { describeExit } from './child.js';
import { runProgram } from './program.js';

export function runCommand(action: CommandAction, attempt: Attempt): Promise<void> {
  const { command, capture } = action;
  const cwd = resolve(attempt.root, action.cwd);
  return withCapture(capture, attempt, (sink) =>
    runProgram({ command, cwd, sink }, attempt.run, (exit, lastError) => {
      if (exit.code !== null) attempt.setCode(exit.code);
      if (exit.code === 0) return;
      throw new Error(`The command ${describeExit(exit)}${lastError ? `: ${lastError}` : '.'}`);
    }),
  );
}
