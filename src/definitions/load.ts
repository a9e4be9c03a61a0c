import { resolve } from 'node:path';
import type { Bundle } from '../model/bundle.js';
import { whyUncallable } from '../model/handler.js';
import type { Job } from '../model/job.js';
import { messageOf, type Problem } from '../model/problem.js';
import { notesOnInterval } from '../schedule/dialects/notes.js';
import { show } from '../schedule/error.js';
import { bundledModules, type LoadedFile, outdatedFiles } from './bundle.js';
import { nameWithId, type RawInput } from './checks.js';
import { Disk } from './disk.js';
import { FileFinder } from './file-finder.js';
import { JobCollector } from './job-collector.js';
import { buildJob } from './job-input.js';
import { type CacheStorage, ParseCache } from './parse-cache.js';
import { checkSchedule, type Owner } from './parsed-file.js';
import { readFile } from './read-file.js';
import { Report } from './report.js';
import type { Watched } from './watched.js';
import { yieldToRequests } from './yield-to-requests.js';

export interface LoadRequest {
  root: string;
  /** Undefined asks for the default files of `root`. */
  definitions?: string | readonly string[];
  packages?: readonly string[];
  bundle?: Bundle;
  jobs?: readonly unknown[];
  handlers?: Readonly<Record<string, unknown>>;
  timezone: string;
  /** With a job's id, it fixes the time of a random schedule. */
  seed: string;
  now: number;
  /** False skips the search for handlers and modules. */
  findCode?: boolean;
  /** Its jobs stand in for those that are now broken. */
  previous?: Definitions;
  /** Where to keep what was parsed for the next process. It can hold a URL's password. */
  cache?: CacheStorage;
}

export interface Definitions {
  jobs: Job[];
  problems: Problem[];
  /** The ids of jobs to forget. */
  deleted: string[];
  /** Those that were read from disk, and could be parsed. */
  files: LoadedFile[];
  watched: Watched;
}

const cacheOf = new WeakMap<Definitions, ParseCache>();

/** Reads every definition. It never rejects: what is wrong is in `problems`. */
export async function loadDefinitions(request: LoadRequest): Promise<Definitions> {
  const disk = new Disk(bundledModules(request.root, request.bundle));
  try {
    return await load({ ...request, root: resolve(request.root) }, disk);
  } catch (error) {
    const message = `The definitions could not be loaded: ${messageOf(error)}`;
    const problems: Problem[] = [{ level: 'error', kind: 'definition', message }];
    const jobs = request.previous?.jobs ?? [];
    return { jobs, problems, deleted: [], files: [], watched: disk.watched };
  }
}

async function load(request: LoadRequest, disk: Disk): Promise<Definitions> {
  const { root, bundle, previous, seed, timezone, now, handlers = {}, findCode = true } = request;
  const cache = new ParseCache(request.cache, previous && cacheOf.get(previous));
  const read = (file: string, owner: Owner, copy?: Buffer) =>
    readFile({ report: new Report(file), owner, seed, timezone, now }, cache, copy);
  const finder = new FileFinder(root, disk, read, bundle);
  await finder.addAll(request.definitions, request.packages);

  const collector = new JobCollector({ handlers, findCode, disk });
  const { problems } = collector;
  for (const [name, handler] of Object.entries(handlers)) {
    const reason = whyUncallable(handler);
    if (!reason) continue;
    const message = `The handler ${show(name)} ${reason}`;
    problems.push({ level: 'error', kind: 'definition', message });
  }
  await collector.addFiles(finder, previous?.jobs ?? []);
  const files = [...finder.files.values()]
    .filter(({ isCopy, parsed }) => !isCopy && !parsed.manifest && !parsed.failed)
    .map(({ source, file, owner }) => ({ source, file, owner }));
  if (bundle) problems.push(...outdatedFiles(root, bundle, files));
  for (const [index, input] of (request.jobs ?? []).entries()) {
    try {
      const job = buildJob(input, root);
      checkSchedule(job, request);
      collector.add(job, root);
      const { every } = Object((input as RawInput).schedule);
      for (const note of typeof every === 'number' ? notesOnInterval(every) : []) {
        const message = `${nameWithId('Job', job.id)}: ${note}`;
        problems.push({ level: 'warning', kind: 'definition', message, jobId: job.id });
      }
    } catch (error) {
      const id = (input as RawInput | null)?.id;
      const named = typeof id === 'string';
      const message = `${named ? nameWithId('Job', id) : `jobs[${index}]`}: ${messageOf(error)}`;
      problems.push({ level: 'error', kind: 'definition', message, ...(named && { jobId: id }) });
    }
    await yieldToRequests();
  }

  collector.dropConflictingRenames();
  const jobs = [...collector.jobs.values()];
  await cache.save(jobs, timezone, now);
  const deleted = [...collector.deleted];
  const definitions = { jobs, problems, deleted, files, watched: disk.watched };
  cacheOf.set(definitions, cache);
  return definitions;
}
