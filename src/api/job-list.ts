import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';

/** The lower-case ids and descriptions of all jobs in one text, and where each job's part ends. */
interface Index {
  text: string;
  ends: number[];
}

/** Which jobs an owner is shown. */
export class JobList {
  private cached: { key: string; entries: JobEntry[]; index?: Index } = { key: '', entries: [] };

  constructor(private readonly engine: Engine) {}

  /** A guest is also shown the jobs that the site has and it has not, such as those in code. */
  shows({ record, local }: JobEntry): boolean {
    if (record === null || record.setup.removed) return false;
    if (local || record.setup.made) return true;
    const { options, poller } = this.engine;
    return options.guest && record.setup.catalogs.includes(poller.settings.catalog ?? '');
  }

  all(): readonly JobEntry[] {
    const { jobs, poller } = this.engine;
    const key = `${jobs.revision} ${poller.settings.catalog}`;
    if (key !== this.cached.key) {
      this.cached = { key, entries: [...jobs.all()].filter((entry) => this.shows(entry)) };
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
