import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import type { JobList } from './job-list.js';
import { viewJob } from './job-view.js';
import { checkQuery } from './query.js';
import type { JobInfo, JobQuery, UpcomingQuery } from './types.js';

/** What callers read of jobs. */
export class Jobs {
  constructor(
    private readonly engine: Engine,
    private readonly list: JobList,
  ) {}

  async find(query: JobQuery): Promise<JobInfo[]> {
    const { search, offset, limit } = checkQuery(query, ['search'], Infinity);
    await this.engine.refresh();
    const all = search ? this.list.search(search, offset + limit) : this.list.all();
    const now = this.engine.now();
    return all.slice(offset, offset + limit).map((entry) => viewJob(entry, now));
  }

  async get(id: string): Promise<JobInfo | null> {
    const entry = await this.shown(id);
    return entry && viewJob(entry, this.engine.now());
  }

  async upcoming(id: string, { count = 5, apart = 0 }: UpcomingQuery): Promise<Date[]> {
    if (!(count >= 0 && count <= 10_000)) throw new TypeError('"count" must be from 0 to 10,000');
    if (!Number.isFinite(apart)) throw new TypeError('"apart" must be a number of milliseconds');
    const entry = await this.shown(id);
    const slots: Date[] = [];
    for (let after = this.engine.now(); slots.length < count; ) {
      const at = entry?.schedule.next(after);
      if (at === undefined) break;
      slots.push(new Date(at));
      after = at + Math.max(0, apart - 1);
    }
    return slots;
  }

  private async shown(id: string): Promise<JobEntry | null> {
    await this.engine.refresh();
    const entry = this.engine.jobs.get(id);
    return entry && this.list.shows(entry) ? entry : null;
  }
}
