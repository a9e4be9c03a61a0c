import type { EngineContext } from '../context.js';
import type { JobCache } from './cache.js';
import type { JobEntry } from './entry.js';
import { removal } from './setup.js';

/** Removes the jobs that are over, and those that have outlived the process that they belong to. */
export class Janitor {
  /** Jobs made with `persist: false`. */
  private readonly temporary = new Set<JobEntry>();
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
      entry.record !== null && entry.action !== null && entry.isOver(entry.record.progress);
    const changed = [...this.unchecked];
    const over = changed.filter(isOver).map(({ id }) => id);
    await this.jobs.updateAll(over, (entry) => (isOver(entry) ? { remove: true } : null));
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
}

const makerOf = ({ record }: JobEntry) => record?.setup.made?.owner;
