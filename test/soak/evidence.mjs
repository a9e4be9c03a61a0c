// One file outside the store, to which every process appends. Appends are atomic, so its lines
// are in the order in which things happened.
import { closeSync, openSync, readSync, writeSync } from 'node:fs';

export function evidenceWriter(path) {
  const fd = openSync(path, 'a');
  // A kill can cut a line short, and the first line feed keeps that from spoiling the next.
  const note = (...words) => void writeSync(fd, `\n${words.join(' ')} .\n`);
  return Object.assign(note, { close: () => closeSync(fd) });
}

/** Gives a function that yields the words of each line that has come since its last call. */
export function evidenceReader(path) {
  const buffer = Buffer.alloc(1 << 20);
  let offset = 0;
  return function* newLines() {
    const fd = openSync(path, 'r');
    try {
      for (;;) {
        const read = buffer.toString('latin1', 0, readSync(fd, buffer, 0, buffer.length, offset));
        const whole = read.slice(0, read.lastIndexOf('\n') + 1);
        if (whole === '') return;
        offset += whole.length;
        for (const line of whole.split('\n')) {
          if (line.endsWith(' .')) yield line.slice(0, -2).split(' ');
        }
      }
    } finally {
      closeSync(fd);
    }
  };
}
