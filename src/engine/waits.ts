import type { RunRecord } from '../model/run.js';

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 500;

interface Wait {
  resolve(run: RunRecord): void;
  reject(error: unknown): void;
}

/** Callers who wait for a run, which may end in this process or in another. */
export class Waits {
  private readonly byKey = new Map<string, Set<Wait>>();

  get isEmpty(): boolean {
    return this.byKey.size === 0;
  }

  /** Resolves at `settle`, or when `check`, which asks the store, finds the run. */
  until(key: string, check: () => Promise<RunRecord | undefined>): Promise<RunRecord> {
    const waits = this.byKey.get(key) ?? new Set();
    this.byKey.set(key, waits);
    let wait: Wait;
    let timer: NodeJS.Timeout | undefined;
    const result = new Promise<RunRecord>((resolve, reject) => {
      wait = { resolve, reject };
      waits.add(wait);
    });
    const ask = async (pause: number) => {
      const run = await check();
      if (run) wait.resolve(run);
      else if (waits.has(wait)) {
        timer = setTimeout(
          () => ask(Math.min(2 * pause, LONGEST_PAUSE_MS)).catch(wait.reject),
          pause,
        );
      }
    };
    ask(FIRST_PAUSE_MS).catch((error) => wait.reject(error));
    return result.finally(() => {
      clearTimeout(timer);
      waits.delete(wait);
      if (waits.size === 0) this.byKey.delete(key);
    });
  }

  settle(key: string, run: RunRecord): void {
    for (const wait of this.byKey.get(key) ?? []) wait.resolve(run);
  }

  rejectAll(error: unknown): void {
    for (const waits of this.byKey.values()) for (const wait of waits) wait.reject(error);
  }
}
