const MAX_KEYS = 10_000;

/** Allows each key a burst of failures, and then one for every `everyMs`. Waits never add up. */
export class Throttle {
  /** When each key's failures will all have been forgiven. */
  private readonly clearAt = new Map<string, number>();

  constructor(
    private readonly burst: number,
    private readonly everyMs: number,
  ) {}

  /** Milliseconds until the key may try again. */
  wait(key: string): number {
    const debt = (this.clearAt.get(key) ?? 0) - performance.now();
    return Math.max(0, debt - (this.burst - 1) * this.everyMs);
  }

  fail(key: string): void {
    const from = Math.max(this.clearAt.get(key) ?? 0, performance.now());
    this.clearAt.delete(key);
    this.clearAt.set(key, from + this.everyMs);
    if (this.clearAt.size > MAX_KEYS) this.clearAt.delete(this.clearAt.keys().next().value ?? '');
  }
}
