import type { Job } from '../model/job.js';
import type { Problem } from '../model/problem.js';
import { LineError } from './report.js';

/** Two versions of a file this big fit a 256 MB heap, as they must while it is reloaded. */
export const MAX_JOBS = 50_000;

/** The site or the package that a file belongs to. */
export interface Owner {
  /** Null for the site's own files. */
  name: string | null;
  folder: string;
}

/** What a reader needs beside the file's text. */
export interface ReadContext {
  owner: Owner;
  seed: string;
  /** The zone of a job that names none. */
  timezone: string;
  /** Throws if the job's schedule or zone is not usable. */
  checkSchedule(job: Job): void;
}

/** What one file declares. */
export interface Reading {
  jobs: Job[];
  /** The ids of the jobs that could not be read, as far as they are known. */
  broken: (string | null)[];
  deleted: string[];
  /** For a package.xml or a package.json: the package's name, and the files that hold its jobs. */
  manifest?: { name: string | null; files: { path: string; line: number }[] };
  /** The file as a whole could not be read. */
  failed?: boolean;
  /** Of the file, in bytes. */
  size?: number;
  problems: Problem[];
}

export function emptyReading(problems: Problem[]): Reading {
  return { jobs: [], broken: [], deleted: [], problems };
}

export function idPrefix(packageName: string | null): string {
  return packageName === null ? '' : `${packageName}/`;
}

export function tooManyJobs(line: number): LineError {
  return new LineError(line, `The file has over ${MAX_JOBS} jobs.`);
}
