import type { Engine } from '../engine/engine.js';
import type { Change } from '../engine/jobs/cache.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { refusal } from '../model/refusal.js';
import { didYouMean } from '../model/spelling.js';
import type { JobRecord } from '../store/contract.js';
import type { JobList } from './job-list.js';
import type { JobChange } from './types.js';

/** Gives a job's next state, or throws a refusal. It is called again if another process was faster. */
type Transition = (record: JobRecord, entry: JobEntry) => Change;

/** Changes a listed job for its owner. The change is on disk when the promise resolves. */
export type UpdateJob = (
  id: string,
  event: JobChange | null,
  transition: Transition,
) => Promise<Change>;

export function jobUpdater(engine: Engine, list: JobList): UpdateJob {
  return async (id, event, transition) => {
    await engine.refresh();
    const checked = (entry: JobEntry) => {
      const { record } = entry;
      // A finished job that is only remembered is not listed, but can be forgotten.
      const isKnown = list.shows(entry) || (event === 'removed' && record?.setup.made?.memo);
      if (record && isKnown) return transition(record, entry);
      const ids = list.all().map((known) => known.id);
      throw refusal('unknown', `There is no job "${id}".${didYouMean(String(id), ids)}`);
    };
    let written: Change = {};
    await engine.jobs.update([id], checked, true, (change) => {
      written = change;
    });
    if (event) engine.reporter.emit('job', { id, change: event });
    engine.dispatch();
    return written;
  };
}
