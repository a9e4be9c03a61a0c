import { randomUUID } from 'node:crypto';
import type { RunContext } from '../model/action.js';
import { withAdvice } from '../model/errors.js';
import type { Thrown } from '../model/thrown.js';
import { Child, type ChildOptions, describeExit, type Exit } from './child.js';
import { childFlags } from './environment.js';
import type { ModuleRequest } from './in-child/module.js';
import type { Failure } from './in-child/printer.js';
import type { ScriptRequest } from './in-child/script.js';
import { evalCommand } from './standalone.js';

/** Null is a ping, which a process that runs scripts answers at once. */
type Work = Omit<ModuleRequest, 'delimiter'> | Omit<ScriptRequest, 'delimiter'> | null;

/** A frame of the programs in in-child/, or of Node as it starts them and loads the site's code. */
const HOST_FRAME = /\n +at (.* \()?(async )?(node:internal\/|node:vm:|\[(worker )?eval\]).*/g;

/** What follows a delimiter: a result, or a message's piece or last piece; then any further output. */
const FRAME = /^([-.]?)([^\n]*)\n?(.*)$/s;

const decodeFrame = (text: string): unknown => JSON.parse(Buffer.from(text, 'base64').toString());

/** For a program that sends messages while it works. */
interface MessageReceiver {
  receive(message: never): void;
  /** Awaited once the program has given its result. It may give a failure that came later. */
  end(hasFailed: boolean): Promise<Failure>;
}

/** It has the child's stack, or none: the frames of this process would say nothing. */
function errorOf({ error, stack, advice }: Thrown): Error {
  const copy = Object.assign(new Error(error), { stack: stack?.replace(HOST_FRAME, '') });
  return withAdvice(copy, advice);
}

/** A Node process that runs one of the programs in in-child/. */
export class NodeChild extends Child {
  #onText: ((text: string) => void) | null = null;
  #onEnd: ((failure: Failure) => void) | null = null;
  #outOfMemory = false;

  constructor(program: string, options: ChildOptions) {
    super(evalCommand(program, childFlags()), options);
    const onOutput = (text: string) => this.#onText?.(text);
    this.readLines(onOutput, (text) => {
      this.#outOfMemory ||= text.includes('out of memory');
      onOutput(text);
    }).then(
      (exit) => this.#onEnd?.({ error: this.#describeEarlyExit(exit), stack: null }),
      (error: Error) => this.#onEnd?.({ error: error.message, stack: null }),
    );
  }

  /** Resolves when the work has succeeded. After anything else the process and its tree are gone. */
  request(work: Work, run: RunContext, receiver?: MessageReceiver): Promise<void> {
    const delimiter = randomUUID();
    return this.supervise(run.signal, async () => {
      const failure = await new Promise<Failure>((resolve) => {
        let pieces = '';
        this.#onEnd = resolve;
        this.#onText = (text) => {
          const [output = '', ...frames] = text.split(delimiter);
          if (frames.length === 0) return run.log(output);
          if (output !== '') run.log(output.replace(/\n$/, ''));
          for (const frame of frames) {
            const [, mark, piece = '', after] = FRAME.exec(frame) ?? [];
            if (mark) pieces += piece;
            else resolve(decodeFrame(piece) as Failure);
            if (mark === '.') {
              receiver?.receive(decodeFrame(pieces) as never);
              pieces = '';
            }
            if (after && receiver) run.log(after.replace(/\n$/, ''));
          }
        };
        this.sendJson({ ...work, delimiter });
      });
      const lateFailure = await receiver?.end(failure !== null);
      run.signal.throwIfAborted();
      const first = failure ?? lateFailure;
      if (first) throw errorOf(first);
    }).finally(() => {
      this.#onText = null;
      this.#onEnd = null;
    });
  }

  sendJson(message: object): void {
    // Newer versions of Node also end a line at these two, which JSON leaves as they are.
    const line = JSON.stringify(message);
    this.send(line.replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029'));
  }

  #describeEarlyExit(exit: Exit): string {
    if (this.#outOfMemory) return 'The run ran out of memory.';
    const hint = exit.signal === 'SIGKILL' ? ' It may have run out of memory.' : '';
    return `The run's process ${describeExit(exit)} before the work had finished.${hint}`;
  }
}
