import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { writeFile } from 'node:fs';
import type { Socket } from 'node:net';
import { getPriority, setPriority } from 'node:os';
import type { Writable } from 'node:stream';
import { statOf } from '../definitions/watched.js';
import { messageOf } from '../model/problem.js';
import { childEnvironment } from './environment.js';
import { drain, splitLines } from './output.js';
import { killTreeOnExit, stopTree } from './tree.js';

export interface ChildOptions {
  cwd: string;
  /** Added to the site's environment. */
  env?: Record<string, string>;
  /** From 0 to 19, where 19 is the lowest priority. */
  niceness: number;
  /** Windows only: the arguments are already quoted. */
  verbatim?: boolean;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** A process that has a lower priority than the site, and is killed if the site dies. */
export class Child {
  /** Rejects if the process could not be started. */
  readonly exited: Promise<Exit>;
  readonly #process: ChildProcessWithoutNullStreams;
  #cancelKill = () => {};
  #stopped: Promise<void> | undefined;

  /** The program must wait for a line of input, or it could outlive a site that dies right now. */
  constructor(argv: readonly string[], options: ChildOptions) {
    const child = spawnDetached(argv, options);
    this.#process = child;
    this.exited = new Promise((resolve, reject) => {
      const fail = (cause: Error) => {
        child.kill('SIGKILL');
        reject(startFailure(cause));
      };
      child.on('error', fail).on('exit', (code, signal) => resolve({ code, signal }));
      if (child.pid === undefined) return;
      this.#cancelKill = killTreeOnExit(child.pid, fail);
      lowerPriority(child.pid, options.niceness);
    });
    this.exited.catch(() => {});
    // With no file descriptors left, Node makes no pipes at all.
    if (!child.stdin) throw startFailure('too many files are open.');
    // A write fails when the process has ended, which `exited` reports.
    child.stdin.on('error', () => {});
  }

  send(line: string): void {
    this.#process.stdin.write(`${line}\n`);
  }

  endInput(): void {
    this.#process.stdin.end();
  }

  /** Passes the output on in whole lines. Resolves once the process has exited and all is read. */
  async readLines(onOutput: (text: string) => void, onError: typeof onOutput): Promise<Exit> {
    const { stdout, stderr } = this.#process;
    const flushes = [splitLines(stdout, onOutput), splitLines(stderr, onError)];
    const exit = await this.exited;
    await Promise.all([drain(stdout), drain(stderr)]);
    for (const flush of flushes) flush();
    return exit;
  }

  /** Copies the standard output. A slow sink holds the process up, and a failed one stops it. */
  copyOutput(sink: Writable): void {
    const child = this.#process;
    child.stdout.on('data', (chunk: Buffer) => {
      const isRunning = child.exitCode === null && child.signalCode === null;
      if (!sink.write(chunk) && isRunning) child.stdout.pause();
    });
    sink.on('drain', () => child.stdout.resume()).on('error', this.stopSoon);
  }

  /** Stops the tree when `signal` aborts. If `work` fails, the tree is gone before this rejects. */
  async supervise(signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    signal.addEventListener('abort', this.stopSoon);
    try {
      signal.throwIfAborted();
      await work();
    } catch (error) {
      await this.#stop().finally(() => this.release());
      throw error;
    } finally {
      signal.removeEventListener('abort', this.stopSoon);
    }
  }

  /** Whether this child keeps the site's process alive. */
  keepAlive(keeps: boolean): void {
    const child = this.#process;
    for (const handle of [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])]) {
      // In Bun the input has neither method, and holds no process open.
      if (keeps) handle.ref?.();
      else handle.unref?.();
    }
  }

  /** Starts to end the whole tree. */
  readonly stopSoon = (): void => void this.#stop().catch(() => {});

  #stop(): Promise<void> {
    this.#stopped ??= stopTree(this.#process);
    return this.#stopped;
  }

  /** Lets go of a process that has ended, and of anything that it left in the background. */
  release(): void {
    this.#cancelKill();
    this.#cancelKill = () => {};
    this.#stopped ??= Promise.resolve();
    for (const stream of this.#process.stdio) stream?.destroy();
  }
}

function spawnDetached([file = '', ...args]: readonly string[], options: ChildOptions) {
  const { cwd, env, verbatim } = options;
  const folder = statOf(cwd);
  if (!folder?.isDirectory()) {
    throw new Error(
      `The working directory ${cwd} ${folder ? 'is not a folder' : 'does not exist'}.`,
    );
  }
  try {
    return spawn(file, args, {
      cwd,
      env: childEnvironment(cwd, env),
      detached: process.platform !== 'win32',
      windowsHide: true,
      windowsVerbatimArguments: verbatim,
    });
  } catch (cause) {
    if (!/^(E2BIG|ENAMETOOLONG)$/.test(Object(cause).code)) throw startFailure(cause);
    throw startFailure('its arguments and variables are too long. Pass such data in a file.');
  }
}

const startFailure = (cause: unknown) =>
  new Error(`A process could not be started: ${messageOf(cause)}`, { cause });

export function describeExit({ code, signal }: Exit): string {
  return signal === null ? `exited with code ${code}` : `was ended by ${signal}`;
}

/** None of this is allowed on every host, and a run can do without it. */
function lowerPriority(pid: number, niceness: number): void {
  try {
    setPriority(pid, Math.max(niceness, getPriority()));
  } catch {}
  if (process.platform !== 'linux') return;
  // Linux may share the processor out by session before it looks at a process's niceness.
  writeFile(`/proc/${pid}/autogroup`, String(niceness), () => {});
  // When the account runs out of memory, the kernel is to pick the run and not the site.
  writeFile(`/proc/${pid}/oom_score_adj`, '1000', () => {});
}
