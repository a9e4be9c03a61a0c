import { whyUncallable } from '../model/handler.js';
import type { Job } from '../model/job.js';
import { messageOf, type Problem } from '../model/problem.js';
import { show } from '../schedule/error.js';
import { nameWithId } from './checks.js';
import type { FileFinder } from './file-finder.js';
import { type CodeSearch, findAction } from './find-code.js';
import { classIdOf, withLastGood } from './last-good.js';
import type { Owner, ParsedFile } from './parsed-file.js';
import { isInside } from './paths.js';
import { yieldToRequests } from './yield-to-requests.js';

/** Gathers the jobs of all files and of code, in order, each with an id of its own. */
export class JobCollector {
  readonly jobs = new Map<string, Job>();
  readonly problems: Problem[] = [];
  readonly deleted = new Set<string>();

  constructor(private readonly search: CodeSearch) {}

  /** Where a file or one of its jobs is now broken, the version among `previous` stands in. */
  async addFiles(finder: FileFinder, previous: readonly Job[]): Promise<void> {
    this.problems.push(...finder.problems);
    const lastGood = new Map<string, Job[]>();
    for (const job of previous) {
      if (job.source && !lastGood.get(job.source.file)?.push(job))
        lastGood.set(job.source.file, [job]);
    }
    for (const { file, owner, parsed } of finder.files.values()) {
      const jobs = withLastGood(parsed, lastGood.get(file) ?? []);
      lastGood.delete(file);
      this.problems.push(...parsed.problems);
      await this.addAll(jobs, owner.folder);
      const imported = new Set([...parsed.broken, ...jobs.map(({ id }) => id)]);
      await this.delete(parsed, imported, owner, previous);
    }
    // A file that was not found this time is gone, unless its package's manifest is broken.
    for (const [file, jobs] of lastGood) {
      const folder = finder.brokenPackages
        .filter((path) => isInside(path, file))
        .sort()
        .at(-1);
      if (folder !== undefined) await this.addAll(jobs, folder);
    }
  }

  private async addAll(jobs: readonly Job[], packageFolder: string): Promise<void> {
    for (const job of jobs) {
      this.add(job, packageFolder);
      await yieldToRequests();
    }
  }

  /** Adds a job with the code that it runs. A job whose code is missing is kept, and reported. */
  add(job: Job, packageFolder: string): void {
    const first = this.jobs.get(job.id);
    if (first) {
      const cause = `the job ${locationOf(first)} has the same id. Give each a name of its own.`;
      this.report(job, 'error', 'definition', cause);
      return;
    }
    let { action } = job;
    try {
      action = findAction(job, packageFolder, this.search);
    } catch (error) {
      this.report(job, this.search.findCode ? 'error' : 'warning', 'handler', messageOf(error));
      if (this.search.findCode) action = { type: 'missing', reason: messageOf(error) };
    }
    // The job is kept, so that each of its slots fails and is not passed over.
    const reason = action.type === 'function' && whyUncallable(action.run);
    if (reason) this.report(job, 'error', 'definition', `run ${reason}`);
    this.jobs.set(job.id, { ...job, action });
    this.deleted.delete(job.id);
  }

  /**
   * Drops each job with a former id that another job has or claims. Loaded without that id, it
   * would start afresh, and run although the owner may have disabled it.
   */
  dropConflictingRenames(): void {
    const renamed = [...this.jobs.values()].filter(({ formerly }) => formerly.length > 0);
    const claimants = new Map<string, Job>();
    const causes = new Map<Job, string>();
    const noteConflict = (job: Job, id: string, other: Job, how: string) => {
      const rival = `job ${show(other.id)} ${locationOf(other)}`;
      causes.set(job, `formerly names ${show(id)}, which ${rival} ${how}. Remove one of the two.`);
    };
    for (const job of renamed) {
      for (const id of job.formerly) {
        // A file may well delete the old name too, and its state is to move and not to go.
        this.deleted.delete(id);
        const [holder, claimant] = [this.jobs.get(id), claimants.get(id)];
        if (holder) noteConflict(job, id, holder, 'still has as its id');
        else if (claimant) {
          noteConflict(claimant, id, job, 'names too');
          noteConflict(job, id, claimant, 'names too');
        } else claimants.set(id, job);
      }
    }
    for (const [job, cause] of causes) {
      this.report(job, 'error', 'definition', cause);
      this.jobs.delete(job.id);
    }
  }

  private report(job: Job, level: Problem['level'], kind: Problem['kind'], cause: string): void {
    const message = `${nameWithId('Job', job.id)}: ${cause}`;
    this.problems.push({ level, kind, message, ...job.source, jobId: job.id });
  }

  /**
   * Applies a file's <delete> section to the jobs of `owner`, other than those that the file imports.
   * A class stands for all its jobs, named or not, but a schedule picks one of several unnamed ones.
   */
  private async delete(
    { deleted: ids, deletedClasses }: ParsedFile,
    imported: ReadonlySet<string | null>,
    owner: Owner,
    previous: readonly Job[],
  ): Promise<void> {
    if (ids.length === 0) return;
    const toDelete = new Set(ids);
    const pickedBySchedule = new Set(ids.filter((id) => id !== classIdOf(id)).map(classIdOf));
    const classes = new Set(deletedClasses.map(classKey));
    // A job that has been read again goes by the class that it has now.
    const known = [...previous.filter(({ id }) => !this.jobs.has(id)), ...this.jobs.values()];
    for (const { id, package: name, handler } of known) {
      const classId = classIdOf(id);
      if (name !== owner.name || handler === null) toDelete.delete(id);
      else if (id === classId && classes.has(classKey(handler))) toDelete.add(id);
      else if (toDelete.has(classId) && !pickedBySchedule.has(classId) && !imported.has(classId))
        toDelete.add(id);
      await yieldToRequests();
    }
    for (const id of toDelete) {
      if (imported.has(id)) continue;
      this.jobs.delete(id);
      this.deleted.add(id);
    }
  }
}

const locationOf = ({ source }: Job) => (source ? `at ${source.file}:${source.line}` : 'in code');

/** PHP reads a class name in any case, with or without a backslash in front. */
const classKey = (handler: string) => handler.replace(/^\\/, '').toLowerCase();
