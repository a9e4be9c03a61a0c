import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';

/** A longer line may lose its start. This is more than a run's log keeps. */
const LONGEST_LINE = 32 * 1024;
/** How long, and for how much, a pipe is read after its process has exited. */
const LINGER_MS = 100;
const LINGER_BYTES = 4 * 1024 * 1024;

/**
 * Passes a pipe's bytes on to `log` as whole lines of text, in bounded memory. The returned
 * function passes on a last line that has no line break.
 */
export function splitLines(pipe: Readable, log: (text: string) => void): () => void {
  const decoder = new StringDecoder();
  let rest = '';
  pipe.on('data', (chunk: Buffer) => {
    const text = rest + decoder.write(chunk);
    const end = text.lastIndexOf('\n') + 1;
    rest = text.slice(end);
    if (end > 0) log(text.slice(0, end).replaceAll('\r\n', '\n').slice(0, -1));
    if (rest.length > 2 * LONGEST_LINE) {
      rest = rest.slice(-LONGEST_LINE).replace(/^[\udc00-\udfff]/, '');
    }
  });
  return () => {
    rest += decoder.end();
    if (rest !== '') log(rest);
  };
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
