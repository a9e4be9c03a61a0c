import type { EngineContext } from '../context.js';
import type { JobCache } from './cache.js';
import type { JobEntry } from './entry.js';
import { removal } from './setup.js';

/** Removes the jobs that are over, and those that have outlived the process that they belong to. */
export class Janitor {
  /** Jobs made with `persist: false`. */
  private readonly temporary = new Set<JobEntry>();
  private readonly unchecked = new Set<JobEntry>();
  /** Jobs whose schedule could not be compiled, perhaps only while a deploy replaced our files. */
  private readonly faulty = new Set<JobEntry>();

  constructor(
    private readonly context: EngineContext,
    private readonly jobs: JobCache,
  ) {
    jobs.subscribe((entry) => {
      const made = entry.record?.setup.made;
      this.temporary[made?.owner ? 'add' : 'delete'](entry);
      this.unchecked[made ? 'add' : 'delete'](entry);
      this.faulty[entry.record && entry.dueAt === Infinity && entry.fault ? 'add' : 'delete'](
        entry,
      );
    });
  }

  /** Nothing depends on a living process, or has to be tried again. */
  get isSettled(): boolean {
    return this.temporary.size === 0 && this.faulty.size === 0;
  }

  async sweep(): Promise<void> {
    const { me, members } = this.context;
    for (const entry of [...this.faulty]) this.jobs.recompile(entry);
    for (const maker of new Set(Array.from(this.temporary, makerOf))) {
      if (maker && maker !== me && !(await members.isAlive(maker))) await this.removeMadeBy(maker);
    }
    const isOver = (entry: JobEntry) =>
      entry.record !== null && entry.action !== null && entry.isOver(entry.record.progress);
    const over = [...this.unchecked].filter(isOver).map(({ id }) => id);
    await this.jobs.updateAll(over, (entry) => (isOver(entry) ? { remove: true } : null));
    this.unchecked.clear();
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
