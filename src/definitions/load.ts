import { resolve } from 'node:path';
import type { Job } from '../model/job.js';
import { messageOf, type Problem } from '../model/problem.js';
import { Disk } from './disk.js';
import type { Fields } from './fields.js';
import { buildJob, nameJob } from './job-input.js';
import { withLastGood } from './last-good.js';
import { runPaced, type Steps } from './pace.js';
import { type CacheStorage, ParseCache } from './parse-cache.js';
import { isInside } from './paths.js';
import { readFile } from './read-file.js';
import type { Owner, Reading } from './reading.js';
import { Roster } from './roster.js';
import { scheduleChecker } from './schedule-check.js';
import { Sources } from './sources.js';
import type { Watched } from './watched.js';

export interface LoadRequest {
  root: string;
  /** Undefined asks for the default files of `root`. */
  definitions: readonly string[] | undefined;
  packages: readonly string[];
  jobs: readonly unknown[];
  handlers: Readonly<Record<string, unknown>>;
  timezone: string;
  /** With a job's id, it fixes the time of a random schedule. */
  seed: string;
  now: number;
  /** False skips the search for handlers and modules. */
  findCode: boolean;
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

/** What each load has read, by all that a reading depends on, so the next load can reuse it. */
const readingsOf = new WeakMap<Definitions, Map<string, Reading>>();

/** Reads every definition. It never rejects: what is wrong is in `problems`. */
export async function loadDefinitions(request: LoadRequest): Promise<Definitions> {
  const disk = new Disk();
  try {
    return await runPaced(load({ ...request, root: resolve(request.root) }, disk));
  } catch (error) {
    const message = `The definitions could not be loaded: ${messageOf(error)}`;
    const problems: Problem[] = [{ level: 'error', kind: 'definition', message }];
    return { jobs: request.previous?.jobs ?? [], problems, deleted: [], watched: disk.watched };
  }
}

function* load(request: LoadRequest, disk: Disk): Steps<Definitions> {
  const { root, previous, seed, timezone } = request;
  const checkSchedule = scheduleChecker(timezone, request.now);
  const cache = request.cache && new ParseCache(request.cache);
  const known = new Map([
    ...(cache?.files ?? []),
    ...((previous && readingsOf.get(previous)) ?? []),
  ]);
  const readings = new Map<string, Reading>();
  const sources = new Sources(root, disk, (file: string, owner: Owner) =>
    readFile(file, { owner, seed, timezone, checkSchedule }, { known, used: readings }),
  );
  if (request.definitions === undefined) yield* sources.addDefaults();
  for (const path of request.definitions ?? []) yield* sources.addPath(path);
  for (const name of request.packages) yield* sources.addPackage(name);

  const roster = new Roster({ handlers: request.handlers, findCode: request.findCode, disk });
  roster.problems.push(...sources.problems);
  yield* addFiles(roster, sources, previous?.jobs ?? []);
  for (const [index, input] of request.jobs.entries()) {
    try {
      const job = buildJob(input, root);
      checkSchedule(job);
      roster.add(job, root);
    } catch (error) {
      const id = (input as Fields | null)?.id;
      const named = typeof id === 'string';
      const message = `${named ? nameJob(id) : `jobs[${index}]`}: ${messageOf(error)}`;
      roster.problems.push({
        level: 'error',
        kind: 'definition',
        message,
        ...(named && { jobId: id }),
      });
    }
    yield;
  }

  const { jobs, problems, deleted } = roster;
  const definitions = {
    jobs: [...jobs.values()],
    problems,
    deleted: [...deleted],
    watched: disk.watched,
  };
  readingsOf.set(definitions, readings);
  cache?.save(readings, definitions.jobs, timezone, request.now);
  return definitions;
}

function* addFiles(roster: Roster, sources: Sources, before: readonly Job[]): Steps<void> {
  const lastGood = new Map<string, Job[]>();
  for (const job of before) {
    if (job.source && !lastGood.get(job.source.file)?.push(job))
      lastGood.set(job.source.file, [job]);
  }
  for (const { file, owner, reading } of sources.files.values()) {
    const jobs = withLastGood(reading, lastGood.get(file) ?? []);
    lastGood.delete(file);
    roster.problems.push(...reading.problems);
    const stay = new Set(reading.broken);
    for (const job of jobs) {
      stay.add(job.id);
      roster.add(job, owner.folder);
      yield;
    }
    yield* roster.delete(reading.deleted, stay, owner, before);
  }
  for (const [file, jobs] of lastGood) {
    const folders = sources.unreadable.filter((folder) => isInside(folder, file));
    const nearest = folders.sort().at(-1);
    if (nearest === undefined) continue;
    for (const job of jobs) {
      roster.add(job, nearest);
      yield;
    }
  }
}
