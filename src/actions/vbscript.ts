import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ActionCall } from '../model/action.js';
import { describeExit, type Exit } from './child.js';
import { runProgram } from './command.js';
import { withScratchPath } from './scratch.js';
import { followOutput } from './vbscript-output.js';
import { wrapVbScript } from './vbscript-source.js';

const WINDOWS = process.platform === 'win32';
const INSTALL =
  "On Linux, install Wine (apt install wine) and give createCron the option scriptHost: ['wine', 'cscript'].";

export async function runVbScript(
  script: string,
  args: unknown[],
  call: ActionCall,
): Promise<void> {
  const host = call.scriptHost ?? (WINDOWS ? ['cscript'] : null);
  if (host === null) throw new Error(`VBScript needs Windows Script Host. ${INSTALL}`);
  const { source, input } = wrapVbScript(script, args, !WINDOWS);

  await withScratchPath(tmpdir(), 'visitcron-script-', async (folder) => {
    const file = join(folder, 'script.vbs');
    await mkdir(folder, { mode: 0o700 });
    await writeFile(file, WINDOWS ? utf16(source) : source);
    await writeFile(`${file}.in`, utf16(input));
    // Wine shows the root of the file system as Z:, and takes a leading slash for a switch.
    const path = WINDOWS ? file : `Z:${file.replaceAll('/', '\\')}`;
    const command = [...host, '//nologo', path];
    const ended = runProgram({ command, cwd: call.root }, call, (exit, lastError) => {
      const failure = failureOf(exit, file, host.join(' '));
      if (failure) throw new Error(failure + (lastError && ` The host said: ${lastError}`));
    });
    await followOutput(`${file}.out`, call.run.log, ended);
  });
}

function failureOf(exit: Exit, file: string, host: string): string | null {
  if (existsSync(`${file}.started`)) {
    if (exit.code !== 0) return `The script ${describeExit(exit)}.`;
    return existsSync(`${file}.finished`) ? null : 'The script stopped at a run-time error.';
  }
  if (exit.code === 126 || exit.code === 127) {
    return `The script host "${host}" was not found, or may not be run. ${INSTALL}`;
  }
  return `The script did not start. Check its syntax, and that "${host}" works.`;
}

function utf16(content: string): Buffer {
  return Buffer.from(`\uFEFF${content}`, 'utf16le');
}
