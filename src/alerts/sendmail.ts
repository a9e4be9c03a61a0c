import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { childEnvironment } from '../actions/environment.js';

export const NO_SENDMAIL =
  'Alerts cannot be mailed: there is no sendmail in PATH, /usr/sbin or /usr/lib. Install one, or use "alerts.url" or "alerts.handler".';

const COMPLAINT_CHARACTERS = 2000;

export function findSendmail(): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/usr/lib'];
  return folders
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, 'sendmail'))
    .find(isProgram);
}

/** Hands a mail to the host. With -t the recipients are its `To`, and with -i no dot ends it. */
export function sendmail(mail: string, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const program = findSendmail();
    if (program === undefined) throw new Error(NO_SENDMAIL);
    const child = spawn(program, ['-i', '-t'], {
      stdio: ['pipe', 'ignore', 'pipe'],
      env: childEnvironment(),
      signal,
      killSignal: 'SIGKILL',
    });
    let complaint = '';
    child.on('error', reject);
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (complaint.length < COMPLAINT_CHARACTERS) complaint += text;
    });
    // A sendmail that delivers in the background may leave its stderr open there.
    child.on('exit', (code) => code === 0 && child.stderr.destroy());
    child.on('close', (code, killedBy) => {
      if (code === 0) resolve();
      else reject(new Error(`${program} ended with ${killedBy ?? `code ${code}`}. ${complaint}`));
    });
    // If it stops reading, its exit code says why.
    child.stdin.on('error', () => {}).end(mail);
  });
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
