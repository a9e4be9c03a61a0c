import type { JobRecord } from '../../store/contract.js';
import type { EngineContext } from '../context.js';
import type { JobCache } from './cache.js';
import type { JobEntry } from './entry.js';
import { neverHadSlot, removal, retirement } from './setup.js';

/** How many finished jobs of each kind are remembered. */
const MEMOS = { later: 1000, start: 1000, repeated: 10_000 };

/** Removes the jobs that are over, and those that have outlived the process that they belong to. */
export class Janitor {
  /** Jobs made with `persist: false`. */
  private readonly temporary = new Set<JobEntry>();
  /** Jobs that are over. Each keeps a memo, so that the same `schedule()` call does not run it again. */
  private readonly retired = new Set<JobEntry>();
  /** Jobs that have changed since the last sweep. */
  private readonly unchecked = new Set<JobEntry>();
  /** Jobs whose schedule could not be compiled, perhaps only while a deploy replaced our files. */
  private faulty: JobEntry[] = [];

  constructor(
    private readonly context: EngineContext,
    private readonly jobs: JobCache,
  ) {
    jobs.subscribe((entry) => {
      this.temporary[makerOf(entry) ? 'add' : 'delete'](entry);
      this.retired[memoOf(entry) ? 'add' : 'delete'](entry);
      this.unchecked[entry.record ? 'add' : 'delete'](entry);
    });
  }

  /** Nothing depends on a living process, or has to be tried again. */
  get isSettled(): boolean {
    return this.temporary.size === 0 && this.faulty.length === 0;
  }

  /** Gives the jobs that have changed since the last sweep. */
  async sweep(): Promise<JobEntry[]> {
    const { me, members } = this.context;
    for (const entry of this.faulty.splice(0)) this.jobs.recompile(entry);
    for (const maker of new Set(Array.from(this.temporary, makerOf))) {
      if (maker && maker !== me && !(await members.isAlive(maker))) await this.removeMadeBy(maker);
    }
    const isOver = (entry: JobEntry) =>
      entry.record !== null &&
      entry.action !== null &&
      entry.isOver(entry.record.progress) &&
      !neverHadSlot(entry.record.setup);
    const changed = [...this.unchecked];
    const over = changed.filter(isOver).map(({ id }) => id);
    await this.jobs.updateAll(over, (entry) =>
      isOver(entry) ? retirement(entry.record as JobRecord) : null,
    );
    if (this.retired.size > MEMOS.later && changed.some(memoOf)) await this.forgetOldest();
    this.faulty = changed.filter(({ fault }) => fault !== null);
    for (const entry of changed) this.unchecked.delete(entry);
    return changed;
  }

  /** Removes the jobs that end with this member. */
  removeMadeBy(member: string): Promise<void> {
    const isTheirs = (entry: JobEntry) => makerOf(entry) === member && !entry.record?.setup.removed;
    const ids = [...this.temporary].filter(isTheirs).map(({ id }) => id);
    return this.jobs.updateAll(ids, (entry) =>
      entry.record && isTheirs(entry) ? removal(entry.record) : null,
    );
  }

  private async forgetOldest(): Promise<void> {
    for (const [kind, most] of Object.entries(MEMOS)) {
      const all = [...this.retired].filter((entry) => memoOf(entry)?.kind === kind);
      if (all.length <= most) continue;
      const newestFirst = all.sort((a, b) => (memoOf(b)?.at ?? 0) - (memoOf(a)?.at ?? 0));
      const ids = newestFirst.slice(most).map(({ id }) => id);
      await this.jobs.updateAll(ids, (entry) =>
        memoOf(entry)?.kind === kind ? { remove: true } : null,
      );
    }
  }
}

const memoOf = ({ record }: JobEntry) =>
  record?.setup.removed ? record.setup.made?.memo : undefined;
const makerOf = ({ record }: JobEntry) => record?.setup.made?.owner;
