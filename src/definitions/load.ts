import { resolve } from 'node:path';
import { whyUncallable } from '../model/callback-style.js';
import type { Job } from '../model/job.js';
import { messageOf, type Problem } from '../model/problem.js';
import { show } from '../schedule/error.js';
import { nameWithId, type RawInput } from './checks.js';
import { Disk } from './disk.js';
import { FileFinder } from './file-finder.js';
import { JobCollector } from './job-collector.js';
import { buildJob } from './job-input.js';
import { pace } from './pace.js';
import { type CacheStorage, ParseCache } from './parse-cache.js';
import { checkSchedule } from './parsed-file.js';
import { readFile } from './read-file.js';
import { Report } from './report.js';
import type { Watched } from './watched.js';

export interface LoadRequest {
  root: string;
  /** Undefined asks for the default files of `root`. */
  definitions?: string | readonly string[];
  packages?: readonly string[];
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
  watched: Watched;
}

const cacheOf = new WeakMap<Definitions, ParseCache>();

/** Reads every definition. It never rejects: what is wrong is in `problems`. */
export async function loadDefinitions(request: LoadRequest): Promise<Definitions> {
  const disk = new Disk();
  try {
    return await load({ ...request, root: resolve(request.root) }, disk);
  } catch (error) {
    const message = `The definitions could not be loaded: ${messageOf(error)}`;
    const problems: Problem[] = [{ level: 'error', kind: 'definition', message }];
    return { jobs: request.previous?.jobs ?? [], problems, deleted: [], watched: disk.watched };
  }
}

async function load(request: LoadRequest, disk: Disk): Promise<Definitions> {
  const { root, previous, seed, timezone, now, handlers = {}, findCode = true } = request;
  const cache = new ParseCache(request.cache, previous && cacheOf.get(previous));
  const finder = new FileFinder(root, disk, (file, owner) =>
    readFile({ report: new Report(file), owner, seed, timezone, now }, cache),
  );
  if (request.definitions === undefined) await finder.addDefaults();
  for (const path of [request.definitions ?? []].flat()) await finder.addPath(path);
  for (const name of request.packages ?? []) await finder.addPackage(name);

  const collector = new JobCollector({ handlers, findCode, disk });
  const { problems } = collector;
  for (const [name, handler] of Object.entries(handlers)) {
    const reason = whyUncallable(handler);
    if (!reason) continue;
    const message = `The handler ${show(name)} ${reason}`;
    problems.push({ level: 'error', kind: 'definition', message });
  }
  await collector.addFiles(finder, previous?.jobs ?? []);
  for (const [index, input] of (request.jobs ?? []).entries()) {
    try {
      const job = buildJob(input, root);
      checkSchedule(job, request);
      collector.add(job, root);
    } catch (error) {
      const id = (input as RawInput | null)?.id;
      const named = typeof id === 'string';
      const message = `${named ? nameWithId('Job', id) : `jobs[${index}]`}: ${messageOf(error)}`;
      problems.push({ level: 'error', kind: 'definition', message, ...(named && { jobId: id }) });
    }
    await pace();
  }

  collector.dropContested();
  const jobs = [...collector.jobs.values()];
  await cache.save(jobs, timezone, now);
  const definitions = { jobs, problems, deleted: [...collector.deleted], watched: disk.watched };
  cacheOf.set(definitions, cache);
  return definitions;
}
