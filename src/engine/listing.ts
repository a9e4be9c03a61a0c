import type { RunRecord } from '../model/run.js';
import type { RunQuery } from '../store/contract.js';
import type { OpenRun } from '../store/job-state.js';
import type { Engine } from './engine.js';
import type { JobEntry } from './jobs/entry.js';
import { recordOf } from './jobs/slots.js';
import { RUNNING } from './run-view.js';
import { bodyOf, taskRun } from './tasks/records.js';

const MAX_RUNNING_TASKS = 10_000;

/** The lower-case ids and descriptions of all jobs in one text, and where each job's part ends. */
interface Index {
  text: string;
  ends: number[];
}

/** Which jobs and runs an owner is shown. */
export class Listing {
  private cached: { key: string; entries: JobEntry[]; index?: Index } = { key: '', entries: [] };

  constructor(private readonly engine: Engine) {}

  /** A guest is also shown the jobs that the site has and it has not, such as those in code. */
  shows({ record, local }: JobEntry): boolean {
    if (record === null || record.setup.removed) return false;
    if (local || record.setup.made) return true;
    const { setup, mirror } = this.engine;
    return setup.guest && record.setup.catalogs.includes(mirror.settings.catalog ?? '');
  }

  all(): readonly JobEntry[] {
    const { entries, listVersion, settings } = this.engine.mirror;
    const key = `${listVersion} ${settings.catalog}`;
    if (key !== this.cached.key) {
      this.cached = { key, entries: [...entries.values()].filter((entry) => this.shows(entry)) };
    }
    return this.cached.entries;
  }

  /** The first `most` jobs with the words in their id or a description, in any case. */
  search(words: string, most: number): JobEntry[] {
    const entries = this.all();
    this.cached.index ??= indexOf(entries);
    const { text, ends } = this.cached.index;
    const needle = searchable(words);
    const found: JobEntry[] = [];
    let job = 0;
    for (let at = text.indexOf(needle); at >= 0 && found.length < most; ) {
      while ((ends[job] as number) <= at) job++;
      found.push(entries[job] as JobEntry);
      at = text.indexOf(needle, ends[job]);
    }
    return found;
  }

  /** Those that are running, then history. */
  async runs(query: RunQuery): Promise<RunRecord[]> {
    const { id, status, limit, offset = 0 } = query;
    const open = status === undefined || status === 'running' ? await this.running(query) : [];
    const running = open
      .filter((run) => id === undefined || run.id === id)
      .sort((a, b) => b.startedAt - a.startedAt);
    const page = running.slice(offset, offset + limit);
    if (status === 'running' || page.length === limit) return page;
    const rest = {
      ...query,
      limit: limit - page.length,
      offset: Math.max(0, offset - running.length),
    };
    const ended = await this.engine.mirror.store.runs(rest);
    // A run may have ended between the two reads.
    const isOver = (run: RunRecord) =>
      ended.some((e) => e.id === run.id && e.attempt === run.attempt && e.endedAt >= run.startedAt);
    return [...page.filter((run) => !isOver(run)), ...ended];
  }

  private async running({ jobId }: RunQuery): Promise<RunRecord[]> {
    const { running, mirror, now } = this.engine;
    const ofJobs = [...running]
      .filter(({ id }) => jobId === undefined || id === jobId)
      .map(({ id, record }) => recordOf(id, record?.progress.run as OpenRun, RUNNING, now()));
    if (typeof jobId === 'string') return ofJobs;
    const tasks = await mirror.store.tasks({ state: 'running', limit: MAX_RUNNING_TASKS });
    const open = tasks.filter(({ startedAt }) => startedAt > 0);
    return [
      ...ofJobs,
      ...open.map((task) => taskRun(task, bodyOf(task), RUNNING, 'enqueue', now())),
    ];
  }
}

/** NUL parts the texts of the index, so no match spans two. */
const searchable = (text: string) => text.toLowerCase().replaceAll('\0', '\ufffd');

function indexOf(entries: readonly JobEntry[]): Index {
  const parts = entries.map(({ id, settings }) =>
    [id, ...Object.values(settings.descriptions), ''].map(searchable).join('\0'),
  );
  let end = 0;
  return { text: parts.join(''), ends: parts.map(({ length }) => (end += length)) };
}
