import { Heap } from '../../model/heap.js';
import type { JobEntry } from './entry.js';

/** The jobs that this process could run, by when they are due. */
export class Agenda {
  private readonly planned = new Map<JobEntry, number>();
  /** It may also hold a job under a time that has since changed. Such entries are skipped. */
  private readonly heap = new Heap<JobEntry>();
  /** Due jobs take turns in rounds, best priority first, so that no backlog starves another job. */
  private round: JobEntry[] = [];

  get nextAt(): number {
    return this.round.length > 0 ? -Infinity : this.firstPlannedAt();
  }

  /** Infinity takes the job off the agenda. */
  plan(entry: JobEntry, at: number): void {
    const { planned, heap } = this;
    if (at === Infinity) planned.delete(entry);
    if (at === Infinity || at === planned.get(entry)) return;
    planned.set(entry, at);
    heap.push(at, entry);
    if (heap.size <= 2 * planned.size + 100) return;
    heap.clear();
    for (const [job, time] of planned) heap.push(time, job);
  }

  /** Takes the next due job off the agenda. It may have stopped being due since its round began. */
  take(now: number): JobEntry | undefined {
    if (this.round.length === 0 && this.firstPlannedAt() <= now) {
      const due: JobEntry[] = [];
      while (this.firstPlannedAt() <= now) {
        const entry = this.heap.pop() as JobEntry;
        this.planned.delete(entry);
        due.push(entry);
      }
      this.round = due.sort((a, b) => b.settings.priority - a.settings.priority).reverse();
    }
    return this.round.pop();
  }

  /** Undoes the last `take`. */
  putBack(entry: JobEntry): void {
    this.round.push(entry);
  }

  private firstPlannedAt(): number {
    const { heap } = this;
    while (heap.top && this.planned.get(heap.top) !== heap.topKey) heap.pop();
    return heap.topKey;
  }
}
