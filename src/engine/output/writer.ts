import type { Save } from '../../store/contract.js';
import { piecesOf } from './pieces.js';
import type { Tail } from './tail.js';

/** An attempt may write this many bytes at once, and then earns more at the rate below. */
const BURST = 128 * 1024;
const BYTES_PER_MS = 8;
/** The rate is halved once it has written this much, is a third at twice as much, and so on. */
const SLOWING_BYTES = 1024 * 1024;
/** What a piece takes in a store beside its text. */
const PIECE_BYTES = 200;

/** Copies one attempt's output to the store as it grows, and less often the more it has written. */
export class OutputWriter {
  /** All that it has tried to write. */
  bytes = 0;
  /** The characters that the store has. */
  private known = 0;
  private allowance = BURST;
  /** It stays set once the store has said that the claim is lost. */
  private isBusy = false;

  /** `at` is on the clock of `performance.now()`, here and in `flush`. */
  constructor(
    private readonly tail: Tail,
    private readonly attempt: number,
    private readonly write: (saves: readonly Save[]) => Promise<boolean>,
    private at: number,
  ) {}

  flush(at: number): void {
    const earned = ((at - this.at) * BYTES_PER_MS) / (1 + this.bytes / SLOWING_BYTES);
    this.allowance = Math.min(BURST, this.allowance + earned);
    this.at = at;
    const end = this.tail.start + this.tail.text.length;
    if (this.isBusy || end === this.known || this.allowance <= 0) return;
    const saves = piecesOf(this.tail, this.known, this.attempt);
    const bytes = saves.reduce((sum, { value }) => sum + PIECE_BYTES + Buffer.byteLength(value), 0);
    this.allowance -= bytes;
    this.bytes += bytes;
    this.isBusy = true;
    this.write(saves).then(
      (isKept) => {
        this.known = end;
        this.isBusy = !isKept;
      },
      // The run does not depend on it, and the next flush makes up for it.
      () => {
        this.isBusy = false;
      },
    );
  }
}
