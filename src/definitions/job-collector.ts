import type { Job } from '../model/job.js';
import { messageOf, type Problem } from '../model/problem.js';
import { type CodeSearch, findAction } from './find-code.js';
import { nameJob } from './job-input.js';
import { stemOf } from './last-good.js';
import { pace } from './pace.js';
import type { Owner } from './parsed-file.js';

/** Gathers the jobs of all files and of code, in order, each with an id of its own. */
export class JobCollector {
  readonly jobs = new Map<string, Job>();
  readonly problems: Problem[] = [];
  readonly deleted = new Set<string>();

  constructor(private readonly search: CodeSearch) {}

  add(job: Job, packageFolder: string): void {
    const report = (level: Problem['level'], kind: Problem['kind'], cause: string) => {
      const message = `${nameJob(job.id)}: ${cause}`;
      this.problems.push({ level, kind, message, ...job.source, jobId: job.id });
    };
    const first = this.jobs.get(job.id);
    if (first) {
      const place = first.source ? `at ${first.source.file}:${first.source.line}` : 'in code';
      report(
        'error',
        'definition',
        `the job ${place} has the same id. Give each a name of its own.`,
      );
      return;
    }
    let { action } = job;
    try {
      action = findAction(job, packageFolder, this.search);
    } catch (error) {
      report(this.search.findCode ? 'error' : 'warning', 'handler', messageOf(error));
      if (this.search.findCode) action = { type: 'missing', reason: messageOf(error) };
    }
    this.jobs.set(job.id, { ...job, action });
    this.deleted.delete(job.id);
  }

  /**
   * Forgets jobs of `owner`, also those of its earlier files. Deleting a class also deletes the
   * unnamed jobs that shared it, as far as they are known, unless a schedule picks one of them.
   */
  async delete(
    ids: readonly string[],
    stay: ReadonlySet<string | null>,
    owner: Owner,
    before: readonly Job[],
  ): Promise<void> {
    if (ids.length === 0) return;
    const doomed = new Set(ids);
    const picked = new Set(ids.filter((id) => id !== stemOf(id)).map(stemOf));
    for (const { id, package: name, handler } of [...before, ...this.jobs.values()]) {
      const stem = stemOf(id);
      if (name !== owner.name || handler === null) doomed.delete(id);
      else if (doomed.has(stem) && !picked.has(stem) && !stay.has(stem)) doomed.add(id);
      await pace();
    }
    for (const id of doomed) {
      if (stay.has(id)) continue;
      this.jobs.delete(id);
      this.deleted.add(id);
    }
  }
}
