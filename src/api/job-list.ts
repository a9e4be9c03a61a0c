import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';

const positionOf = ({ local }: JobEntry) => local?.position ?? Number.MAX_SAFE_INTEGER;

/**
 * Declared jobs as they were declared, then the others by id. A database gives its rows in any
 * order, and the pages of one list may come from different processes.
 */
const inListOrder = (a: JobEntry, b: JobEntry) =>
  positionOf(a) - positionOf(b) || (a.id < b.id ? -1 : 1);

/** Which jobs an owner is shown. */
export class JobList {
  private cached: { key: string; entries: JobEntry[]; texts?: string[][] } = {
    key: '',
    entries: [],
  };

  constructor(private readonly engine: Engine) {}

  /** A guest is also shown the jobs that the site has and it has not, such as those in code. */
  shows({ record, local }: JobEntry): boolean {
    if (record === null || record.setup.removed) return false;
    if (local || record.setup.made) return true;
    const { options, poller } = this.engine;
    if (record.setup.renamedTo) return false;
    return options.guest && record.setup.catalogs.includes(poller.settings.catalog ?? '');
  }

  all(): readonly JobEntry[] {
    const { jobs, poller } = this.engine;
    const key = `${jobs.revision} ${poller.settings.catalog}`;
    if (key !== this.cached.key) {
      const shown = [...jobs.all()].filter((entry) => this.shows(entry));
      this.cached = { key, entries: shown.sort(inListOrder) };
    }
    return this.cached.entries;
  }

  /** The jobs with the words in their id or a description, in any case. */
  search(words: string): JobEntry[] {
    const entries = this.all();
    this.cached.texts ??= entries.map(({ id, settings }) =>
      [id, ...Object.values(settings.descriptions)].map((text) => text.toLowerCase()),
    );
    const { texts } = this.cached;
    const needle = words.toLowerCase();
    return entries.filter((_, index) => texts[index]?.some((text) => text.includes(needle)));
  }
}
