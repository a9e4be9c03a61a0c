import type { Relocation } from '../ledger/archive.js';
import { Column } from '../ledger/column.js';
import type { LineReader } from './line-reader.js';
import { frame, type Header, MOVES_TAG } from './lines.js';

const MOVES_PER_LINE = 2000;

/**
 * Where a snapshot has put the items of the journal before it: each move is an old address, a new
 * one, and a count of items. With them, a process goes on to the next journal without reading it.
 */
export class Moves {
  private readonly olds = Column.ofFloats();
  private readonly news = Column.ofFloats();
  private readonly counts = Column.ofIntegers();
  private size = 0;
  private lastFound = 0;

  /**
   * For a ledger that has read the journal before up to its seal at `sealedAt`. Null if the moves
   * are damaged, or if the journal has none.
   */
  static read(reader: LineReader, header: Header, sealedAt: number): Relocation | null {
    if (header.moves === undefined) return null;
    const moves = new Moves();
    for (let position = header.moves; position < header.snapshotEnd; ) {
      const line = reader.lineAt(position + 1);
      if (line === null) return null;
      const numbers = JSON.parse(line.json.toString()) as number[];
      for (let i = 0; i < numbers.length; i += 3)
        moves.add(numbers[i] as number, numbers[i + 1] as number, numbers[i + 2] as number);
      position = line.end + 1;
    }
    // The lines that came during the snapshot were copied, byte for byte, to its end.
    const shift = header.resumeAt - sealedAt;
    const isFolded = (old: number) => old + shift < header.snapshotEnd;
    return { isFolded, addressOf: (old) => (isFolded(old) ? moves.find(old) : old + shift) };
  }

  add(old: number, address: number, count: number): void {
    const last = this.size - 1;
    const length = last < 0 ? 0 : this.counts.get(last);
    if (
      length > 0 &&
      old === this.olds.get(last) + length &&
      address === this.news.get(last) + length
    ) {
      this.counts.set(last, length + count);
      return;
    }
    this.olds.set(this.size, old);
    this.news.set(this.size, address);
    this.counts.set(this.size++, count);
  }

  /** Sorted by old address. */
  *lines(): Generator<string> {
    const { olds, news, counts } = this;
    const order = Array.from({ length: this.size }, (_, index) => index);
    order.sort((a, b) => olds.get(a) - olds.get(b));
    for (let start = 0; start < order.length; start += MOVES_PER_LINE) {
      const some = order.slice(start, start + MOVES_PER_LINE);
      const text = some.map((move) => `${olds.get(move)},${news.get(move)},${counts.get(move)}`);
      yield frame(MOVES_TAG, `[${text}]`);
    }
  }

  /** 0 if the item was not moved. */
  private find(old: number): number {
    const covers = (move: number) => {
      const distance = old - this.olds.get(move);
      return distance >= 0 && distance < this.counts.get(move);
    };
    if (!covers(this.lastFound)) {
      let [low, high] = [0, this.size];
      while (high - low > 1) {
        const middle = (low + high) >> 1;
        if (this.olds.get(middle) <= old) low = middle;
        else high = middle;
      }
      if (!covers(low)) return 0;
      this.lastFound = low;
    }
    return this.news.get(this.lastFound) + old - this.olds.get(this.lastFound);
  }
}
