/** The `timer` option: it rings when something is due, and for the regular look. */
export class Alarm {
  private timer: NodeJS.Timeout | undefined;
  /** On the clock of `performance.now()`. */
  private ringsAt = Infinity;
  private stopped = false;

  constructor(
    private readonly ring: () => void,
    private readonly longestWait: () => number,
  ) {}

  /** Makes it ring within this many milliseconds. */
  within(ms: number): void {
    const delay = Math.max(1, Math.min(ms, this.longestWait()));
    const at = performance.now() + delay;
    if (this.stopped || at > this.ringsAt - 1) return;
    clearTimeout(this.timer);
    this.ringsAt = at;
    this.timer = setTimeout(() => {
      this.ringsAt = Infinity;
      this.within(Infinity);
      this.ring();
    }, delay).unref();
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }
}
