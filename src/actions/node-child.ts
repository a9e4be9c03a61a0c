import { randomUUID } from 'node:crypto';
import type { RunContext } from '../model/action.js';
import { Child, type ChildOptions, describeExit, type Exit } from './child.js';
import { childFlags } from './environment.js';
import type { ModuleRequest } from './in-child/module.js';
import type { Failure } from './in-child/printer.js';
import type { ScriptRequest } from './in-child/script.js';
import { drain, LineSplitter } from './output.js';

/** Null is a ping, which a process that runs scripts answers at once. */
type Work = Omit<ModuleRequest, 'delimiter'> | Omit<ScriptRequest, 'delimiter'> | null;

/** A Node process that runs one of the programs in in-child/. */
export class NodeChild {
  readonly child: Child;
  #onText: ((text: string) => void) | null = null;
  #onEnd: ((failure: Failure) => void) | null = null;
  #outOfMemory = false;

  constructor(program: string, options: ChildOptions) {
    const child = new Child([process.execPath, ...childFlags(), '-e', program], options);
    this.child = child;
    const out = new LineSplitter((text) => this.#onText?.(text));
    const err = new LineSplitter((text) => {
      this.#outOfMemory ||= text.includes('out of memory');
      this.#onText?.(text);
    });
    child.stdout.on('data', (chunk: Buffer) => out.write(chunk));
    child.stderr.on('data', (chunk: Buffer) => err.write(chunk));
    child.exited.then(
      async (exit) => {
        await Promise.all([drain(child.stdout), drain(child.stderr)]);
        out.end();
        err.end();
        this.#onEnd?.(this.#describeEarlyExit(exit));
      },
      (error: Error) => this.#onEnd?.(error.message),
    );
  }

  /** Resolves when the work has succeeded. After anything else the process and its tree are gone. */
  async request(work: Work, run: RunContext): Promise<void> {
    const { child } = this;
    const delimiter = randomUUID();
    const stop = () => child.stop().catch(() => {});
    run.signal.addEventListener('abort', stop);
    try {
      run.signal.throwIfAborted();
      const failure = await new Promise<Failure>((resolve) => {
        this.#onEnd = resolve;
        this.#onText = (text) => {
          const [output = '', rest] = text.split(delimiter);
          if (rest === undefined) return run.log(output);
          if (output !== '') run.log(output.replace(/\n$/, ''));
          const [word, message = ''] = rest.split(/[ \n]/);
          resolve(word === 'ok' ? null : Buffer.from(message, 'base64').toString());
        };
        // Newer versions of Node also end a line at these two, which JSON leaves as they are.
        const line = JSON.stringify({ ...work, delimiter });
        child.send(line.replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029'));
      });
      run.signal.throwIfAborted();
      if (failure !== null) throw new Error(failure);
    } catch (error) {
      await child.stop();
      child.release();
      throw error;
    } finally {
      this.#onText = null;
      this.#onEnd = null;
      run.signal.removeEventListener('abort', stop);
    }
  }

  #describeEarlyExit(exit: Exit): string {
    if (this.#outOfMemory) return 'The run ran out of memory.';
    const hint = exit.signal === 'SIGKILL' ? ' It may have run out of memory.' : '';
    return `The run's process ${describeExit(exit)} before the work had finished.${hint}`;
  }
}
