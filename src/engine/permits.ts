import type { Attempt } from './attempt.js';

/** Counts the `concurrency` permits. Each attempt needs one, from before its claim until its end. */
export class Permits {
  taken = 0;
  /** The attempts whose code is waiting for other runs, each with its number of waits. */
  readonly lenders = new Map<Attempt, number>();

  constructor(private readonly total: number) {}

  get free(): number {
    return this.total - this.taken + this.lenders.size;
  }

  take(count: number): void {
    this.taken += count;
  }

  /** For permits that no attempt was found for. */
  giveBack(count: number): void {
    this.taken -= count;
  }

  release(attempt: Attempt): void {
    this.taken--;
    if (this.lenders.size > 0) this.lenders.delete(attempt);
  }

  /**
   * Frees the attempt's permit until `wait` settles. Without that, runs that wait for other runs
   * could hold every permit for ever.
   */
  async lend<T>(attempt: Attempt | undefined, wait: Promise<T>): Promise<T> {
    if (attempt?.result !== null) return wait;
    const { lenders } = this;
    lenders.set(attempt, (lenders.get(attempt) ?? 0) + 1);
    return wait.finally(() => {
      const left = (lenders.get(attempt) ?? 0) - 1;
      if (left > 0) lenders.set(attempt, left);
      else lenders.delete(attempt);
    });
  }
}
