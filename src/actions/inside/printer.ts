import type { Load } from '../portable.js';

// This file's functions run in a child process, and keep to the rules in portable.ts.

/** Each request is one line of JSON on the child's input. */
export interface Request {
  /** Sets the verdict apart from the output before it. */
  mark: string;
}

/** Why the work failed, or null. */
export type Verdict = string | null;

interface Printer {
  print(data: string | Uint8Array): void;
  /** Prints an error in full, and returns its message. */
  explain(error: unknown): string;
  /** Prints the mark, then `ok`, or `failed` and the message in base64. */
  conclude(mark: string, verdict: Verdict): void;
  /** Sends this thread's console to `print`. */
  takeConsole(): void;
}

/** Output is written at once and to one pipe, so that it keeps its order and survives a kill. */
export function openPrinter(load: Load): Printer {
  const { writeSync } = load('node:fs');
  const printer: Printer = {
    print(data) {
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
    explain(error) {
      const { format } = load('node:util');
      printer.print(
        `${format(error).replace(/\n +at .*(node:|\[(worker )?eval\]).*[^ {\n]/g, '')}\n`,
      );
      return (error instanceof Error ? error.message : format(error)).slice(0, 4000);
    },
    conclude(mark, verdict) {
      const words = verdict === null ? 'ok' : `failed ${Buffer.from(verdict).toString('base64')}`;
      printer.print(`${mark}${words}\n`);
    },
    takeConsole() {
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
