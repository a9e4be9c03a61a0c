import * as fs from 'node:fs';
import type { Archive, Item } from '../ledger/archive.js';
import { type Entry, itemsOf } from '../ledger/entry.js';
import { decode, plainTasksIn } from './codec.js';
import { jsonOf, LINE_FEED } from './lines.js';

/** What is read before and after an address, at first, to find its line. */
const [BEFORE, AFTER] = [512, 4096];
/**
 * Tasks are mostly read in the order written, so the last few lines serve most reads. A task's
 * record, notes and saves are in different lines, which must not push each other out.
 */
const KEPT = { least: 4, most: 16, bytes: 1024 * 1024 };
/** Shorter lines are not copied as they are, so that a snapshot joins them up. */
const COPIED_FROM_BYTES = 2048;

export interface Line {
  /** In the file. `end` is the line feed's. */
  start: number;
  end: number;
  json: Buffer;
}

/** Reads a journal's lines by position. An entry's address is where its line starts. */
export class LineReader implements Archive {
  private last: Line | null = null;
  private readonly parsed: { start: number; end: number; items: ReturnType<typeof itemsOf> }[] = [];
  /** Lines beside each other tend to be alike, so this follows the length of the last. */
  private span = AFTER;
  private isClosed = false;

  constructor(
    private readonly fd: number,
    private readonly onLoss: () => void,
  ) {}

  read<T extends Item>(address: number, isIt: (item: Item) => item is T): T | undefined {
    const item = this.itemAt(address);
    if (item && isIt(item)) return item;
    this.onLoss();
    return undefined;
  }

  copyableTasks(address: number): number {
    const line = this.lineAt(address);
    if (line?.start !== address || line.json.length < COPIED_FROM_BYTES) return 0;
    return plainTasksIn(line.json);
  }

  entryAt(address: number): Entry | undefined {
    const line = this.lineAt(address);
    if (line === null) this.onLoss();
    return line ? decode(line.json) : undefined;
  }

  /** The line that covers this position, or null if there is no whole one. */
  lineAt(position: number): Line | null {
    if (this.last && position >= this.last.start && position < this.last.end) return this.last;
    for (let [before, after] = [BEFORE, this.span]; ; ) {
      const from = Math.max(0, position - before);
      const bytes = this.bytes(from, position + after);
      const start = bytes.lastIndexOf(LINE_FEED, position - from) + 1;
      const end = bytes.indexOf(LINE_FEED, position - from);
      if (end < 0 && from + bytes.length < position + after) return null;
      if (end < 0) after *= 4;
      else if (start === 0 && from > 0) before *= 4;
      else {
        const json = jsonOf(bytes.subarray(start, end));
        this.span = Math.max(AFTER, Math.ceil(1.1 * (end - start)));
        this.last = json && { start: from + start, end: from + end, json };
        return this.last;
      }
    }
  }

  /** Fewer, if the file ends before. */
  bytes(start: number, end: number): Buffer {
    // The descriptor's number may by now stand for another file.
    if (this.isClosed) throw new Error('The journal has been replaced');
    const buffer = Buffer.allocUnsafe(end - start);
    return buffer.subarray(0, fs.readSync(this.fd, buffer, 0, buffer.length, start));
  }

  close(): void {
    this.isClosed = true;
  }

  private itemAt(address: number): Item | undefined {
    const { parsed } = this;
    for (const { start, end, items } of parsed)
      if (address >= start && address < end) return items[address - start];
    const line = this.lineAt(address);
    const entry = line && decode(line.json);
    if (!entry) return undefined;
    const { start, end } = line;
    const items = itemsOf(entry);
    parsed.unshift({ start, end, items });
    let bytes = 0;
    const excess = parsed.findIndex((one, index) => {
      bytes += one.end - one.start;
      return index === KEPT.most || (index >= KEPT.least && bytes > KEPT.bytes);
    });
    if (excess > 0) parsed.length = excess;
    return items[address - start];
  }
}
