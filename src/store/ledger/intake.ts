import type { Admission } from '../transitions.js';
import type { Backing } from './backing.js';
import type { Addition } from './entry.js';

/** An entry is one line of the journal, which is the most that one bad byte can cost. */
const ENTRY_TASKS = 100;
const ENTRY_BYTES = 256 * 1024;

interface Pending extends Addition {
  resolve(admission: Admission): void;
  reject(error: unknown): void;
}

/** Gathers overlapping enqueues, so that they share one write and one sync. */
export class Intake {
  private pending: Pending[] = [];
  private working: Promise<void> | null = null;

  constructor(private readonly backing: Backing) {}

  add({ task, terms }: Addition): Promise<Admission> {
    return new Promise((resolve, reject) => {
      this.pending.push({ task, terms, resolve, reject });
      this.working ??= this.work();
    });
  }

  async drained(): Promise<void> {
    await this.working;
  }

  private async work(): Promise<void> {
    do {
      // Lets all whom the last sync woke add their next task first.
      await new Promise<void>((resolve) => process.nextTick(resolve));
      await this.write(this.pending.splice(0, 10 * ENTRY_TASKS));
    } while (this.pending.length > 0);
    this.working = null;
  }

  private async write(batch: Pending[]): Promise<void> {
    try {
      const admissions: Admission[] = [];
      while (admissions.length < batch.length) {
        const additions = entryFrom(batch, admissions.length);
        const outcome = await this.backing.commit(() => ({ type: 'add', additions }), false);
        admissions.push(...(outcome as Admission[]));
      }
      await this.backing.sync();
      for (const [index, { resolve }] of batch.entries()) resolve(admissions[index] as Admission);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }
}

function entryFrom(batch: Addition[], start: number): Addition[] {
  let bytes = 0;
  let end = start;
  while (end < batch.length && end - start < ENTRY_TASKS && bytes < ENTRY_BYTES) {
    bytes += (batch[end++] as Addition).task.body.length;
  }
  return batch.slice(start, end);
}
