import type { JobRecord } from '../../store/contract.js';
import type { JobCache } from './cache.js';
import type { JobEntry } from './entry.js';
import { failureOf, lastSuccessOf } from './progress.js';
import type { JobState } from './setup.js';

// A rename takes two updates, each safe to repeat. First the old record is marked with the new id,
// which stops every process from claiming it. Then, once no run is open, its state is copied. The
// marked record stays, so that a process with the old definitions does not make the job afresh,
// and so that a rollback can take the state back in the same way.

/** Two versions of a site that take turns rename a job at each turn. */
const MAX_FORMER_IDS = 50;

/** The state that a job takes over. History stays with the old id, so what it told is noted. */
export function inheritedFrom(former: JobRecord): JobState {
  const { id, setup, progress, lastRun } = former;
  let { formerIds = [] } = setup;
  if (formerIds.every(({ until }) => until < progress.cursor)) {
    formerIds = [...formerIds, { id, until: progress.cursor }].slice(-MAX_FORMER_IDS);
  }
  const succeededAt = lastSuccessOf(progress, lastRun) ?? null;
  return {
    setup: { ...setup, formerIds },
    progress: { ...progress, failure: failureOf(former), succeededAt },
  };
}

/** The record whose state this declared job should take over, if there is one. */
export function predecessorOf({ id, record, local }: JobEntry, jobs: JobCache): JobRecord | null {
  const renamedTo = record?.setup.renamedTo;
  if (!local?.declared || (record && !renamedTo)) return null;
  const candidates = [...local.job.formerly, ...(renamedTo ? [renamedTo] : [])];
  // It grows as it is walked, to follow a job that was renamed more than once.
  const ids = new Set(candidates);
  for (const formerId of ids) {
    const former = jobs.get(formerId);
    if (!former?.record || former.local || former.record.setup.made || formerId === id) continue;
    const { renamedTo: next = id, removed } = former.record.setup;
    if (next !== id) ids.add(next);
    // Two marked records are what a kill in the middle of a rollback leaves. The later one counts.
    else if (!removed && former.record.progress.cursor >= (record?.progress.cursor ?? -Infinity)) {
      return former.record;
    }
  }
  return null;
}

/** Whether this record is only what a rename has left, so that a job with its id is a new one. */
export function hasMovedOn({ setup, progress }: JobRecord, jobs: JobCache): boolean {
  return !progress.owner && setup.renamedTo !== undefined && !!jobs.get(setup.renamedTo)?.record;
}

/** For a job that got `formerly` only after it had started afresh: the record that it missed. */
export function missedPredecessorOf(
  { record, local, matches }: JobEntry,
  jobs: JobCache,
): JobRecord | null {
  if (!record || !local || !matches || record.setup.formerIds) return null;
  for (const id of local.job.formerly) {
    const former = jobs.get(id);
    if (!former?.record || former.local) continue;
    const { made, removed, renamedTo } = former.record.setup;
    if (!made && !removed && !renamedTo) return former.record;
  }
  return null;
}
