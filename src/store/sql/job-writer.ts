import { setImmediate as nextTurn } from 'node:timers/promises';
import type { JobUpdate } from '../contract.js';

/** Keeps a transaction short, and so the wait of every other host. */
const MOST_UPDATES = 100;

type Versions = (number | null)[];

interface Call {
  updates: readonly JobUpdate[];
  resolve(versions: Versions): void;
  reject(error: unknown): void;
}

/** Writes to jobs commit one after another in any case, so overlapping calls share one commit. */
export class JobWriter {
  private readonly calls: Call[] = [];
  private writing = false;

  constructor(private readonly write: (updates: readonly JobUpdate[]) => Promise<Versions>) {}

  update(updates: readonly JobUpdate[]): Promise<Versions> {
    return new Promise((resolve, reject) => {
      this.calls.push({ updates, resolve, reject });
      if (!this.writing) void this.writeAll();
    });
  }

  private async writeAll(): Promise<void> {
    this.writing = true;
    // The turn lets the jobs whose runs the last commit started join the next.
    for (await nextTurn(); this.calls.length > 0; await nextTurn()) {
      const batch = this.nextBatch();
      try {
        const versions = await this.write(batch.flatMap(({ updates }) => updates));
        for (const { updates, resolve } of batch) resolve(versions.splice(0, updates.length));
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.writing = false;
  }

  /** The first calls, up to one that names a job again. */
  private nextBatch(): Call[] {
    const ids = new Set<string>();
    let count = 0;
    for (const { updates } of this.calls) {
      const fits =
        ids.size + updates.length <= MOST_UPDATES && !updates.some(({ id }) => ids.has(id));
      if (count > 0 && !fits) break;
      for (const { id } of updates) ids.add(id);
      count++;
    }
    return this.calls.splice(0, count);
  }
}
