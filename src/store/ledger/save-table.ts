import { portions } from '../batcher.js';
import type { RunKey, RunSaves, Save } from '../contract.js';
import { keyOf, runOf, SAVES_PER_WRITE, sizeOf } from '../saves.js';

/** What unfinished runs have saved: by run, then by step. */
export class SaveTable {
  /** Roughly the bytes that it takes on disk. */
  estimatedBytes = 0;
  private readonly byRun = new Map<string, Map<string, Save>>();

  put(run: RunKey, saves: readonly Save[]): void {
    const key = keyOf(run);
    const steps = this.byRun.get(key) ?? new Map<string, Save>();
    for (const save of saves) {
      const earlier = steps.get(save.name);
      this.estimatedBytes += sizeOf(save) - (earlier ? sizeOf(earlier) : 0);
      steps.set(save.name, save);
    }
    if (steps.size > 0) this.byRun.set(key, steps);
  }

  drop(of: RunKey['of'], id: string): void {
    if (this.byRun.size === 0) return;
    const key = keyOf({ of, id });
    for (const save of this.byRun.get(key)?.values() ?? []) this.estimatedBytes -= sizeOf(save);
    this.byRun.delete(key);
  }

  find(run: RunKey, latest?: number): Save[] {
    const saves = [...(this.byRun.get(keyOf(run))?.values() ?? [])].sort((a, b) => a.seq - b.seq);
    if (latest === undefined) return saves;
    return saves.slice(Math.max(0, saves.length - latest)).map((save) => ({ ...save, value: '' }));
  }

  runs(): RunKey[] {
    return Array.from(this.byRun.keys(), runOf);
  }

  /** All of them, in portions that suit one line of a journal. */
  all(): RunSaves[] {
    return [...this.byRun].flatMap(([key, steps]) =>
      Array.from(portions([...steps.values()], SAVES_PER_WRITE, sizeOf), (saves) => ({
        run: runOf(key),
        saves,
      })),
    );
  }
}
