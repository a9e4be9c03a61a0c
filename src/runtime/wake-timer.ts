/** Triggers with no visitor: when something is due, and for the regular look. It is unref'd. */
export class WakeTimer {
  private timer: NodeJS.Timeout | undefined;
  /** On the clock of `performance.now()`. */
  private firesAt = Infinity;
  private stopped = false;

  constructor(
    private readonly fire: () => void,
    private readonly longestWait: () => number,
  ) {}

  /** Makes it fire within this many milliseconds. */
  within(ms: number): void {
    const delay = Math.max(1, Math.min(ms, this.longestWait()));
    const at = performance.now() + delay;
    if (this.stopped || at > this.firesAt - 1) return;
    clearTimeout(this.timer);
    this.firesAt = at;
    this.timer = setTimeout(() => {
      this.firesAt = Infinity;
      this.within(Infinity);
      this.fire();
    }, delay).unref();
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }
}
