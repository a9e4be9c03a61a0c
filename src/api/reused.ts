/** The last answer of a slow read, for callers who accept one that is a little old. */
export class Reused<T> {
  private last: { at: number; value: T } | null = null;

  constructor(private readonly read: () => Promise<T>) {}

  async get(maxAgeMs: number): Promise<T> {
    const at = performance.now();
    if (this.last && at - this.last.at < maxAgeMs) return this.last.value;
    const value = await this.read();
    // Of reads that overlap, the one that began last has seen the most.
    if (!this.last || at >= this.last.at) this.last = { at, value };
    return value;
  }
}
