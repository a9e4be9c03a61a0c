import type { Thrown } from '../../model/thrown.js';

// These functions are sent to a child process as text, so they must stand alone: see standalone.ts.

/** Each request is one line of JSON on the child's input. */
export interface ChildRequest {
  /** Random text that sets the result apart from the output before it. */
  delimiter: string;
}

/** Why the work failed, or null. */
export type Failure = Thrown | null;

/** Output is written at once and to one pipe, so that it keeps its order and survives a kill. */
export function openPrinter() {
  const { writeSync } = process.getBuiltinModule('node:fs');
  const printer = {
    print(data: string | Uint8Array): void {
      const bytes = Buffer.from(data);
      for (let sent = 0; sent < bytes.length; ) {
        try {
          sent += writeSync(1, bytes, sent);
        } catch (error) {
          if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
        }
      }
    },
    /** Prints the delimiter, then the failure as JSON in base64. */
    printResult(delimiter: string, failure: Failure): void {
      printer.print(`${delimiter}${Buffer.from(JSON.stringify(failure)).toString('base64')}\n`);
    },
    /** Prints JSON in base64, in lines so short that no other writer to the pipe can break into one. */
    printMessage(delimiter: string, message: unknown): void {
      const text = Buffer.from(JSON.stringify(message)).toString('base64');
      for (let start = 0, end = 3000; start < text.length; start = end, end += 3000) {
        printer.print(`${delimiter}${end < text.length ? '-' : '.'}${text.slice(start, end)}\n`);
      }
    },
    /** Sends this thread's console to `print`. */
    replaceConsole(): void {
      for (const stream of [process.stdout, process.stderr]) {
        Object.assign(stream, {
          write(data: string | Uint8Array, ...rest: unknown[]) {
            const encoding = typeof rest[0] === 'string' ? (rest[0] as BufferEncoding) : 'utf8';
            printer.print(typeof data === 'string' ? Buffer.from(data, encoding) : data);
            const done = rest.at(-1);
            if (typeof done === 'function') process.nextTick(done);
            return true;
          },
        });
      }
    },
  };
  return printer;
}
