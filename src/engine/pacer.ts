/** On a quiet site a slice ends only to let a visitor in. */
const QUIET_SLICE_MS = 4;
const BUSY_SLICE_MS = 1;
/** Long enough that under 1% of a single connection's requests meet a slice. */
const REST_MS = 45;

/** Cuts work into slices, and rests between them while requests are arriving. */
export class Pacer {
  /** It has refused work, and will call `resume`. */
  isResting = false;
  private slice = QUIET_SLICE_MS;
  private spent = 0;
  /** A burst is work that the event loop cannot interrupt. Negative between bursts. */
  private burstStart = -1;
  private burstEnd = 0;

  constructor(
    /** Whether a request has come since the last call. */
    private readonly wasVisited: () => boolean,
    private readonly resume: () => void,
  ) {}

  /** Whether more work may start now. */
  allows(): boolean {
    if (this.isResting) return false;
    const now = performance.now();
    if (this.burstStart < 0) {
      // Time spent waiting counts as rest.
      this.spent = Math.max(0, this.spent - (now - this.burstEnd) / REST_MS);
      this.burstStart = now;
      process.nextTick(this.endBurst);
    }
    if (this.spent + now - this.burstStart < this.slice) return true;
    this.isResting = true;
    setImmediate(this.endSlice);
    return false;
  }

  private readonly endBurst = (): void => {
    this.burstEnd = performance.now();
    this.spent += this.burstEnd - this.burstStart;
    this.burstStart = -1;
  };

  private readonly endSlice = (): void => {
    const visited = this.wasVisited();
    this.slice = visited ? BUSY_SLICE_MS : QUIET_SLICE_MS;
    if (visited) setTimeout(this.wake, REST_MS);
    else this.wake();
  };

  private readonly wake = (): void => {
    this.spent = 0;
    this.isResting = false;
    this.resume();
  };
}
