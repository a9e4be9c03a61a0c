import { setMaxListeners } from 'node:events';
import type { RunRecord } from '../model/run.js';
import { RejectionGuard } from './unhandled.js';

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 500;

export interface WaitTarget {
  id: string;
  /** Whether an attempt that this process has recorded is the one to wait for. */
  accepts(run: RunRecord, isLast: boolean): boolean;
  /** Asks the store, since another process may have made the attempt. */
  find(): Promise<RunRecord | undefined>;
  /** The signal of the run that waits. It ends the wait, since that run keeps its claim until then. */
  signal?: AbortSignal;
  /** Told at once when this process records the run, before the next run can start. */
  onRecorded?(): void;
}

interface Wait extends WaitTarget {
  resolve(run: RunRecord): void;
  reject(error: unknown): void;
}

/** Callers who wait for a run, which may end in this process or in another. */
export class Waits {
  private readonly byId = new Map<string, Set<Wait>>();
  private readonly listeners: (() => void)[] = [];
  private refusal: unknown = null;

  get isEmpty(): boolean {
    return this.byId.size === 0;
  }

  until(target: WaitTarget): Promise<RunRecord> {
    if (this.refusal) return Promise.reject(this.refusal);
    const waits = this.byId.get(target.id) ?? new Set();
    this.byId.set(target.id, waits);
    const wait = { ...target } as Wait;
    const result = new Promise<RunRecord>((resolve, reject) => {
      waits.add(Object.assign(wait, { resolve, reject }));
    });
    let timer: NodeJS.Timeout | undefined;
    const ask = (pause: number) => {
      target.find().then((run) => {
        if (run) wait.resolve(run);
        else if (waits.has(wait))
          timer = setTimeout(ask, pause, Math.min(2 * pause, LONGEST_PAUSE_MS));
      }, wait.reject);
    };
    const { signal } = target;
    const abort = () => {
      // The run's code may not be awaiting this yet.
      const guard = new RejectionGuard();
      guard.ignore(signal?.reason);
      guard.end();
      wait.reject(signal?.reason);
    };
    if (signal?.aborted) abort();
    else if (signal) {
      // A handler may wait for any number of tasks at once.
      setMaxListeners(0, signal);
      signal.addEventListener('abort', abort);
    }
    // A quick run in this process is reported before the store has to be asked at all.
    timer = setTimeout(ask, FIRST_PAUSE_MS, FIRST_PAUSE_MS);
    return result.finally(() => {
      signal?.removeEventListener('abort', abort);
      clearTimeout(timer);
      waits.delete(wait);
      if (waits.size === 0) this.byId.delete(target.id);
    });
  }

  /** The listener is told whenever a run is over for good. */
  onRunOver(listener: () => void): void {
    this.listeners.push(listener);
  }

  recorded(run: RunRecord, isLast: boolean): void {
    if (isLast) for (const listener of this.listeners) listener();
    if (this.isEmpty) return;
    for (const wait of this.byId.get(run.id) ?? []) {
      if (!wait.accepts(run, isLast)) continue;
      wait.onRecorded?.();
      wait.resolve(run);
    }
  }

  /** Rejects all who wait, and all who come later. */
  close(error: unknown): void {
    this.refusal = error;
    for (const waits of this.byId.values()) for (const wait of waits) wait.reject(error);
  }
}
