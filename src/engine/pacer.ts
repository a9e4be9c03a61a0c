const SLICE_MS = 0.8;
/** With no visitor for this long, slices are longer, since each end of one costs a little. */
const QUIET_AFTER_MS = 1000;
const QUIET_SLICE_MS = 4;
/** A rest ends once no request has come for this long. */
const GAP_MS = 1;
/** The rest if requests leave no gap. Under 1% of a single connection's requests then meet a slice. */
const LONGEST_REST_MS = 45;
/** The queue's growth is judged over about this long. */
const GROWTH_MS = 500;

/**
 * Cuts work into slices, and runs them in the gaps between requests. With no gaps it rests, but
 * while the queue is growing, for no longer than it has worked.
 */
export class Pacer {
  /** It has refused work, and will call `resume`. */
  isResting = false;
  private slice = QUIET_SLICE_MS;
  private spent = 0;
  /** A burst is work that the event loop cannot interrupt. Negative between bursts. */
  private burstStart = -1;
  private burstEnd = 0;
  private visitedAt = -Infinity;
  private restEnd = 0;
  /** Tasks added less tasks started, in which older ones count for less. */
  private growth = 0;
  private growthAt = 0;
  private waiters: (() => void)[] = [];

  constructor(
    /** Whether a request has come since the last call. */
    private readonly wasVisited: () => boolean,
    private readonly resume: () => void,
  ) {}

  /** Whether more work may start now. */
  allows(): boolean {
    if (this.isResting) return false;
    const now = performance.now();
    this.beginBurst(now);
    if (this.spent + now - this.burstStart < this.slice) return true;
    this.isResting = true;
    setImmediate(this.endSlice);
    return false;
  }

  /** For a run in progress. Gives a promise if it has to wait for the next slice. */
  giveWay(): Promise<void> | undefined {
    return this.allows() ? undefined : new Promise((resolve) => this.waiters.push(resolve));
  }

  /** Takes the number of tasks that were added, or minus the number that have started. */
  queueChanged(count: number): void {
    this.growth += count;
  }

  private beginBurst(now: number): void {
    if (this.burstStart >= 0) return;
    // Time spent waiting counts as rest.
    this.spent = Math.max(0, this.spent - (now - this.burstEnd) / LONGEST_REST_MS);
    this.burstStart = now;
    // A tick that is asked for by a microtask comes after all the microtasks that follow from it.
    queueMicrotask(() => process.nextTick(this.endBurst));
  }

  private readonly endBurst = (): void => {
    this.burstEnd = performance.now();
    this.spent += this.burstEnd - this.burstStart;
    this.burstStart = -1;
  };

  private readonly endSlice = (): void => {
    const now = performance.now();
    this.growth *= Math.exp((this.growthAt - now) / GROWTH_MS);
    this.growthAt = now;
    this.restEnd = now + Math.min(this.growth >= 1 ? this.spent : Infinity, LONGEST_REST_MS);
    this.rest();
  };

  private readonly rest = (): void => {
    const now = performance.now();
    const visited = this.wasVisited();
    if (visited) this.visitedAt = now;
    if (visited && now < this.restEnd) {
      // Timers come before the event loop reads sockets, so the requests that are waiting go first.
      setTimeout(setImmediate, GAP_MS, this.rest);
      return;
    }
    this.slice = now - this.visitedAt < QUIET_AFTER_MS ? SLICE_MS : QUIET_SLICE_MS;
    this.spent = 0;
    this.isResting = false;
    this.beginBurst(now);
    for (const resolve of this.waiters.splice(0)) resolve();
    this.resume();
  };
}
