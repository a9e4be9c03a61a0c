import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

/** A longer line may lose its start. This is more than a run's log keeps. */
const LONGEST_LINE = 32 * 1024;
/** How long, and for how much, a pipe is read after its process has exited. */
const LINGER_MS = 100;
const LINGER_BYTES = 4 * 1024 * 1024;

/** Passes bytes on to a run's log as whole lines of text, in bounded memory. */
export class LineSplitter {
  readonly #log: (text: string) => void;
  readonly #decoder = new StringDecoder();
  #rest = '';

  constructor(log: (text: string) => void) {
    this.#log = log;
  }

  write(chunk: Buffer): void {
    const text = this.#rest + this.#decoder.write(chunk);
    const end = text.lastIndexOf('\n') + 1;
    this.#rest = text.slice(end);
    if (end > 0) this.#log(text.slice(0, end).replaceAll('\r\n', '\n').slice(0, -1));
    if (this.#rest.length > 2 * LONGEST_LINE) {
      this.#rest = this.#rest.slice(-LONGEST_LINE).replace(/^[\udc00-\udfff]/, '');
    }
  }

  end(): void {
    this.#rest += this.#decoder.end();
    if (this.#rest !== '') this.#log(this.#rest);
    this.#rest = '';
  }
}

/**
 * Reads what an exited process left in a pipe. A process in the background may hold the pipe
 * open and go on writing, so its end cannot be waited for.
 */
export function drain(pipe: Readable): Promise<void> {
  if (pipe.destroyed) return Promise.resolve();
  return new Promise((resolve) => {
    let bytes = 0;
    // The event loop may have been blocked all that time, so it gets one more turn to read.
    const timer = setTimeout(() => setImmediate(() => pipe.destroy()), LINGER_MS);
    pipe.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > LINGER_BYTES) pipe.destroy();
    });
    pipe.on('close', () => {
      clearTimeout(timer);
      resolve();
    });
    pipe.resume();
  });
}
