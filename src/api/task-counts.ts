import type { Engine } from '../engine/engine.js';
import type { Folders } from '../queue/folders.js';
import type { Tally, TaskState } from '../store/contract.js';
import { heldUntil } from '../store/limits.js';
import { checkFilterValues } from './query.js';
import { Reused } from './reused.js';
import { FILTERS, filterOfKind, queryOf, spilledTasks } from './task-filter.js';
import type { QueueSummary, Status, TaskFilter } from './types.js';

/** Only its file tells a spilled task's handler, so a summary reads no more than this many. */
const MAX_SPILLS_READ = 1000;

const NONE: Tally = { waiting: 0, running: 0, failed: 0 };

/** Counts tasks without reading them, except for those that have spilled. */
export class TaskCounts {
  private readonly lastTallies = new Reused(() => this.engine.store.tally());
  private readonly lastSpilled = new Reused(() => this.spilled({}));

  constructor(
    private readonly engine: Engine,
    private readonly folders: Folders | null,
  ) {}

  async count(given: TaskFilter): Promise<number> {
    const { state, ...filter } = checkFilterValues(given, FILTERS);
    await this.folders?.collecting;
    const stored = state === 'spilled' ? 0 : await this.stored(filter, state);
    return (state ?? 'spilled') === 'spilled' ? stored + (await this.spilled(filter)) : stored;
  }

  async stored(filter: TaskFilter, state?: TaskState): Promise<number> {
    const { kind, group } = queryOf(filter);
    const all = await this.engine.store.tally(group);
    const tallies = kind === undefined ? Object.values(all) : [all[kind] ?? NONE];
    const countOf = (one: Tally) => (state ? one[state] : one.waiting + one.running + one.failed);
    return tallies.reduce((sum, tally) => sum + countOf(tally), 0);
  }

  async totals(maxAgeMs: number): Promise<Status['tasks']> {
    const tallies = Object.values(await this.tallies(maxAgeMs));
    const sum = (state: TaskState) => tallies.reduce((total, tally) => total + tally[state], 0);
    const spilled = await this.lastSpilled.get(maxAgeMs);
    return { waiting: sum('waiting'), running: sum('running'), failed: sum('failed'), spilled };
  }

  /** Handlers by name, and then the other types. */
  async summaries(maxAgeMs: number): Promise<QueueSummary[]> {
    const { engine } = this;
    await engine.refresh();
    await this.folders?.collecting;
    const { limits = {}, rates = {} } = engine.traits.site;
    const tallies = await this.tallies(maxAgeMs);
    const spilled = await this.spilledByKind();
    const inUse = Object.entries(tallies).flatMap(([kind, { waiting, running, failed }]) =>
      waiting + running + failed > 0 ? kind : [],
    );
    const kinds = new Set([...inUse, ...Object.keys(limits), ...(spilled?.keys() ?? [])]);
    const summaries = [...kinds].sort().map((kind): QueueSummary => {
      const { starts = [], ...counts } = tallies[kind] ?? NONE;
      const limit = limits[kind];
      const until = (limit?.rate && heldUntil(starts, limit.rate, engine.now())) ?? -Infinity;
      return {
        ...filterOfKind(kind),
        ...counts,
        ...(spilled && { spilled: spilled.get(kind) ?? 0 }),
        limit: limit ? { concurrency: limit.concurrency ?? null, rate: rates[kind] ?? null } : null,
        heldUntil: until > engine.now() ? new Date(until) : null,
      };
    });
    return summaries.sort((a, b) => Number(a.handler === null) - Number(b.handler === null));
  }

  /** A database reads every task to count them. The other stores keep their counts as they go. */
  private tallies(maxAgeMs: number): Promise<Record<string, Tally>> {
    return this.lastTallies.get(this.engine.store.remote ? maxAgeMs : 0);
  }

  private async spilled(filter: TaskFilter): Promise<number> {
    const { kind, group } = queryOf(filter);
    if ((kind ?? group) === undefined) return (await this.folders?.count()) ?? 0;
    let count = 0;
    for await (const _ of spilledTasks(this.folders, filter)) count++;
    return count;
  }

  /** Null if there are too many to read. */
  private async spilledByKind(): Promise<Map<string, number> | null> {
    if ((await this.spilled({})) > MAX_SPILLS_READ) return null;
    const counts = new Map<string, number>();
    for await (const { kind } of spilledTasks(this.folders, {}))
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return counts;
  }
}
