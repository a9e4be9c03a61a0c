import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';

// A config or a job can write to descriptor 1 itself, or start a program that inherits it, and
// Node cannot redirect its own descriptors. So with --json, the site's code runs in a second
// process whose descriptor 1 is stderr, and the answer comes back on descriptor 3.

const MARK = 'VISITCRON_ANSWER_ON_3';

/** Where the second process writes its answer. Null in any other process. */
export function answerChannel(): Writable | null {
  if (process.env[MARK] === undefined) return null;
  // A job may call the command line too.
  delete process.env[MARK];
  const channel = new Socket({ fd: 3 });
  // The first process was killed, and this one must not go on unseen.
  channel.on('close', () => process.emit('SIGTERM', 'SIGTERM') || process.exit(1));
  return channel.resume().unref();
}

/** Thrown to end a command that the second process has carried out. */
export class Relayed {
  constructor(readonly exitCode: number) {}
}

/** Runs this command again in a second process, and hands on each piece of its answer. */
export function relay(print: (chunk: Buffer) => void): Promise<never> {
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    env: { ...process.env, [MARK]: '1' },
    stdio: ['inherit', 2, 2, 'pipe'],
  });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    // Windows gives Ctrl-C to both processes, and has no gentle way to pass a signal on.
    process.on(signal, () => process.platform !== 'win32' && child.kill(signal));
  }
  child.stdio[3]?.on('data', print);
  return new Promise((_, reject) => {
    child.on('error', reject);
    child.on('close', (code, signal) =>
      reject(code === null ? new Error(`The command was ended by ${signal}.`) : new Relayed(code)),
    );
  });
}
