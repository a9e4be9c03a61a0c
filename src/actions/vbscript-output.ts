import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout } from 'node:timers/promises';

const POLL_MS = 400;
/** How much of the end of what is new is read at a time. It is more than a run's log keeps. */
const MAX_READ_BYTES = 64 * 1024;
const BYTE_ORDER_MARK = 2;

/** Passes on the lines that a script host adds to a UTF-16 file, until `work` has settled. */
export async function followOutput(path: string, log: (text: string) => void, work: Promise<void>) {
  const decoder = new StringDecoder('utf16le');
  /** A line that the host is in the middle of writing. */
  let rest = '';
  let position = BYTE_ORDER_MARK;

  async function readNew(): Promise<void> {
    const { size } = await stat(path);
    const end = size - (size % 2);
    position = Math.max(position, end - MAX_READ_BYTES);
    if (position >= end) return;
    for await (const chunk of createReadStream(path, { start: position, end: end - 1 })) {
      position += chunk.length;
      const text = rest + decoder.write(chunk);
      const lastBreak = text.lastIndexOf('\n');
      if (lastBreak >= 0) log(text.slice(0, lastBreak));
      rest = text.slice(Math.max(lastBreak + 1, text.length - MAX_READ_BYTES));
    }
  }

  const over = new AbortController();
  work.finally(() => over.abort()).catch(() => {});
  for (let isLast = false; !isLast; ) {
    await setTimeout(POLL_MS, null, { signal: over.signal }).catch(() => {});
    isLast = over.signal.aborted;
    // The file is not there until the script has started.
    await readNew().catch(() => {});
  }
  if (rest !== '') log(rest);
  return work;
}
