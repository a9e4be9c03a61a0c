import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { checkCallOptions } from '../model/call-options.js';
import type { JobList } from './job-list.js';
import { slotsAfter } from './preview.js';
import { checkQuery } from './query.js';
import type { JobDetails, JobInfo, JobQuery, UpcomingQuery } from './types.js';
import { viewJob, viewJobDetails } from './views.js';

/** What callers read of jobs. */
export class Jobs {
  constructor(
    private readonly engine: Engine,
    private readonly list: JobList,
  ) {}

  async find(query: JobQuery): Promise<JobInfo[]> {
    const { search, offset, limit } = checkQuery(query, ['search'], Infinity);
    await this.engine.refresh();
    const all = search ? this.list.search(search) : this.list.all();
    return all.slice(offset, offset + limit).map((entry) => viewJob(entry, this.engine));
  }

  async get(id: string): Promise<JobDetails | null> {
    const entry = await this.shown(id);
    return entry && viewJobDetails(entry, this.engine);
  }

  async upcoming(id: string, query: UpcomingQuery): Promise<Date[]> {
    checkCallOptions('upcoming', query, ['count', 'apart']);
    const { count = 5, apart = 0 } = query;
    if (!(count >= 0 && count <= 10_000)) throw new TypeError('"count" must be from 0 to 10,000');
    if (!Number.isFinite(apart)) throw new TypeError('"apart" must be a number of milliseconds');
    const entry = await this.shown(id);
    return entry ? slotsAfter(entry.schedule, this.engine.now(), count, apart) : [];
  }

  private async shown(id: string): Promise<JobEntry | null> {
    await this.engine.refresh();
    const entry = this.engine.jobs.get(id);
    return entry && this.list.shows(entry) ? entry : null;
  }
}
