/** Timers stand still while a machine sleeps, so the clock is read again this often. */
const LONGEST_WAIT_MS = 60_000;
/** For a clock of the user's own, which may stand still just before the time. */
const SHORTEST_WAIT_MS = 50;
const REPEAT_MS = 1000;

/** Has begun work go on at its time, with no visitor. It does not keep the process alive. */
export class ResumeTimer {
  private at = Infinity;
  private firedFor: number | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly now: () => number,
    /** Gives false if it has to be called again. */
    private readonly resume: () => Promise<boolean>,
  ) {}

  /** Infinity turns it off. */
  set(at: number): void {
    if (at === this.at) return;
    this.at = at;
    // Work that is still due after it was resumed must not keep the process busy.
    this.wait(at === this.firedFor ? REPEAT_MS : 0);
  }

  private wait(atLeast: number): void {
    clearTimeout(this.timer);
    if (this.at === Infinity) return;
    const delay = Math.max(atLeast, Math.min(this.at - this.now(), LONGEST_WAIT_MS));
    this.timer = setTimeout(this.fire, delay).unref();
  }

  private readonly fire = async (): Promise<void> => {
    const { at } = this;
    if (this.now() < at) return this.wait(SHORTEST_WAIT_MS);
    this.firedFor = at;
    if (!(await this.resume())) this.wait(REPEAT_MS);
  };
}
