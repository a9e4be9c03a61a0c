/** Edits that come together share a compaction. */
const PAUSE_MS = 1000;
/** If secrets keep being dropped, compacting takes about one part in this many of the time. */
const PAUSE_FACTOR = 50;
const LONGEST_PAUSE_MS = 3600_000;

/** Has a journal that holds a dropped secret compacted soon, since a quiet site's may never grow. */
export class Eraser {
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | null = null;
  private pause = PAUSE_MS;
  private isClosed = false;

  constructor(
    private readonly holdsSecret: () => boolean,
    private readonly compact: () => Promise<void>,
  ) {}

  /** Call after a write. */
  consider(): void {
    if (this.timer || this.running || this.isClosed || !this.holdsSecret()) return;
    this.timer = setTimeout(() => this.erase(), this.pause).unref();
  }

  /** Does at once what is still to be done. */
  async close(): Promise<void> {
    await this.running;
    this.isClosed = true;
    if (this.timer) await this.erase();
  }

  private erase(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const began = performance.now();
    this.running = this.compact()
      // It is tried again, and a lasting fault shows at the next write.
      .catch(() => {})
      .then(() => {
        const least = this.holdsSecret() ? 2 * this.pause : PAUSE_MS;
        const share = PAUSE_FACTOR * (performance.now() - began);
        this.pause = Math.min(Math.max(least, share), LONGEST_PAUSE_MS);
        this.running = null;
        this.consider();
      });
    return this.running;
  }
}
