import { Heap } from '../../model/heap.js';
import type { JobEntry } from './entry.js';

/** The jobs that this process could run, by when they are due. */
export class Agenda {
  private readonly waiting = new Heap<JobEntry>();
  /** Due jobs take turns in rounds, best priority first, so that no backlog starves another job. */
  private round: JobEntry[] = [];
  private planned = 0;

  get nextAt(): number {
    if (this.round.length > 0) return -Infinity;
    const { waiting } = this;
    while (waiting.top && waiting.top.plannedAt !== waiting.topKey) waiting.pop();
    return waiting.topKey;
  }

  plan(entry: JobEntry, at: number): void {
    if (at === entry.plannedAt) return;
    this.planned += Number(at < Infinity) - Number(entry.plannedAt < Infinity);
    entry.plannedAt = at;
    if (at === Infinity) return;
    this.waiting.push(at, entry);
    if (this.waiting.size > 2 * this.planned + 100) this.prune();
  }

  take(now: number): JobEntry | undefined {
    if (this.round.length === 0) {
      const due: JobEntry[] = [];
      while (this.nextAt <= now) {
        const entry = this.waiting.pop() as JobEntry;
        this.plan(entry, Infinity);
        due.push(entry);
      }
      this.round = due.sort((a, b) => b.settings.priority - a.settings.priority).reverse();
    }
    return this.round.pop();
  }

  /** Drops what is left of plans that were changed. */
  private prune(): void {
    const entries = new Set<JobEntry>();
    while (this.nextAt < Infinity && this.waiting.top) entries.add(this.waiting.pop() as JobEntry);
    for (const entry of entries) this.waiting.push(entry.plannedAt, entry);
  }
}
