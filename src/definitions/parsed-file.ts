import type { Job } from '../model/job.js';
import { messageOf, type Problem } from '../model/problem.js';
import { compileSchedule } from '../schedule/compile.js';
import { FieldError, fieldOf } from './checks.js';
import type { Report } from './report.js';

/** Two versions of a file this big fit a 256 MB heap, as they must while it is reloaded. */
export const MAX_JOBS = 50_000;
export const TOO_MANY_JOBS = `The file has over ${MAX_JOBS} jobs.`;

/** The site or the package that a file belongs to. */
export interface Owner {
  /** Null for the site's own files. */
  name: string | null;
  folder: string;
}

/** What a reader needs beside the file's text. */
export interface ReadContext {
  /** Names the file, and takes its problems. */
  report: Report;
  owner: Owner;
  /** With a job's id, it fixes the time of a random schedule. */
  seed: string;
  /** The zone of a job that names none. */
  timezone: string;
  now: number;
}

/** A file that a manifest names, with the line that names it. */
export type DeclaredFile = { path: string; line: number };

/** What one file declares. It is plain JSON. */
export interface ParsedFile {
  jobs: Job[];
  /** The ids of the jobs that could not be read, as far as they are known. */
  broken: (string | null)[];
  deleted: string[];
  /** The classes that <delete> gives with no name, as written. */
  deletedClasses: string[];
  /** For a package.xml or a package.json: the package's name, and the files that hold its jobs. */
  manifest?: { name: string | null; files: DeclaredFile[] };
  /** The file as a whole could not be read. */
  failed?: boolean;
  problems: Problem[];
}

export function emptyFile({ problems }: Report): ParsedFile {
  return { jobs: [], broken: [], deleted: [], deletedClasses: [], problems };
}

export function idPrefix(packageName: string | null): string {
  return packageName === null ? '' : `${packageName}/`;
}

/** Throws if the job's schedule or zone is not usable. */
export function checkSchedule({ settings }: Job, site: { timezone: string; now: number }): void {
  try {
    compileSchedule(settings.schedule, settings.timezone ?? site.timezone, site.now);
  } catch (error) {
    throw new FieldError(fieldOf(error) || 'schedule', messageOf(error));
  }
}
