import type { Facade, Origin } from './facade.js';

/** What is needed of a runtime. It may be that of another copy of this package. */
interface Closable {
  close(timeout: undefined): Promise<void>;
}

interface Entry {
  runtime: Closable;
  /** The folder of its file store, or else its id as a member of the store. */
  key: string;
  /** When its cron was made, and when the runtime was, by `performance.now()`. */
  madeAt: number;
  loadedAt: number;
  marks: Set<string>;
  /** Its own cron, and those that it has replaced. Weak, since each holds a version of the app. */
  facades: WeakRef<Facade>[];
}

/** On the global object, which outlives a reload of this package too. */
const ENTRIES = Symbol.for('visitcron.reloadable');
const shared = globalThis as { [ENTRIES]?: Set<Entry> };

/**
 * A dev server runs the config again after each change, and tells the earlier cron nothing. That one
 * would go on claiming work for its old code. So it is closed, and its calls go to the newest.
 */
export class HotReload {
  private readonly entry: Entry;

  constructor(runtime: Closable, key: string, facade: Facade, { madeAt, stack }: Origin) {
    const { bundle, jobs = [], handlers = {} } = facade.options;
    // Crons that have none of these in common are separate parts of one program.
    const marks = new Set([
      ...(bundle ? ['bundle'] : []),
      ...jobs.map((job) => `job ${job?.id}`),
      ...Object.keys(handlers).map((name) => `handler ${name}`),
      ...(/[^\s(]+?(?=(\?.*)?:\d+:\d+\)?$)/m.exec(stack)?.slice(0, 1) ?? []),
    ]);
    const loadedAt = performance.now();
    this.entry = { runtime, key, madeAt, loadedAt, marks, facades: [new WeakRef(facade)] };
  }

  /** Call it with the keys that show a cron to be on the same store, once they are known. */
  sharesStoreWith(keys: readonly string[]): void {
    const own = this.entry;
    shared[ENTRIES] ??= new Set();
    const entries = shared[ENTRIES].add(own);
    for (const other of [...entries].filter(({ key }) => keys.includes(key))) {
      const [older, newer] = other.madeAt < own.madeAt ? [other, own] : [own, other];
      if (other === own || !entries.has(own) || !isReload(older, newer)) continue;
      entries.delete(older);
      for (const facade of older.facades) facade.deref()?.replace(newer.runtime);
      newer.facades.push(...older.facades);
      // Its runs end, or are suspended at their next save and go on with the new code.
      older.runtime.close(undefined).catch(() => {});
    }
  }

  closed(): void {
    shared[ENTRIES]?.delete(this.entry);
  }
}

/** Crons that were made in one turn of the event loop come from one run of the config. */
function isReload(older: Entry, newer: Entry): boolean {
  if (newer.madeAt < older.loadedAt) return false;
  return [...newer.marks].some((mark) => older.marks.has(mark));
}
