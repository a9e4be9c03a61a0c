import type { Change } from '../../engine/jobs/cache.js';
import { isEnabled, settingsOf } from '../../engine/jobs/plans.js';
import { type JobState, joinChoices, revise } from '../../engine/jobs/setup.js';
import type { RunRecord } from '../../model/run.js';
import type { JobRecord } from '../../store/contract.js';
import type { JobProgress, JobSetup } from '../../store/job-state.js';

export interface MergeContext {
  /** Names the former store. A job that bears it has been merged already. */
  mark: string;
  /** The job's history in the present store. */
  runs: readonly RunRecord[];
  /** The job in stores that the site used after the former one, and has left too. */
  elsewhere: readonly JobState[];
  now: number;
}

/** Joins a job of a former store with its present state, so that no slot is lost or run again. */
export function mergeJob(
  former: JobRecord,
  own: JobRecord | null,
  how: MergeContext,
): Change | null {
  if (own?.setup.takenFrom === how.mark) return null;
  const slots = how.runs.filter(({ trigger }) => trigger !== 'manual');
  const next = former.progress.run?.scheduledAt ?? former.progress.cursor + 1;
  // A job that an interrupted takeover brought may have had its last run since, and be gone.
  if (!own && slots.some(({ scheduledAt }) => scheduledAt >= next)) return null;
  const { setup, progress } = own ? joined(former, own, { ...how, runs: slots }) : former;
  const runs = former.lastRun && !own?.lastRun ? [former.lastRun] : [];
  return { setup: { ...setup, takenFrom: how.mark }, progress, runs };
}

function joined(former: JobState, own: JobState, { runs, elsewhere, now }: MergeContext): JobState {
  const { run, owner, previousAt } = own.progress;
  const isBusy = run !== undefined || owner !== undefined;
  // An unfinished run has to make way for the present one, so its slot becomes due again.
  const unfinished = isBusy && former.progress.run?.trigger !== 'manual' && former.progress.run;
  const cursor = unfinished ? unfinished.scheduledAt - 1 : former.progress.cursor;
  const progress: JobProgress = {
    ...overlay(former.progress, own.progress),
    // It is stored only where it differs from `previousAt`, so the two belong together.
    succeededAt: (previousAt === undefined ? former : own).progress.succeededAt,
    ...(isBusy && { run, owner, restUntil: own.progress.restUntil }),
  };
  const parts = mergedSetup(former.setup, own.setup);

  const later = elsewhere.filter((other) => other.progress.cursor > cursor);
  const hasRun = previousAt !== undefined || runs.length > 0 || (run && run.trigger !== 'manual');
  if (!hasRun && later.length === 0 && own.setup.takenFrom === undefined) {
    return revise(
      { setup: overlay(own.setup, former.setup), progress: { ...progress, cursor } },
      parts,
      now,
    );
  }
  const state = revise({ setup: overlay(former.setup, own.setup), progress }, parts, now);
  // The former store is owed its slots only up to the time at which another took charge of them.
  const end = Math.min(
    ...[own, ...later].map((other) => other.setup.plan.anchor),
    ...own.setup.owed.map(({ anchor }) => anchor).filter((anchor) => anchor > cursor),
    ...runs.map(({ dueAt }) => dueAt - 1).filter((time) => time >= cursor),
  );
  if (cursor < end && runsEverySlot(former) && runsEverySlot(state)) {
    return withGap(state, former.setup, cursor, end);
  }
  const latest = Math.max(state.progress.cursor, cursor);
  return { ...state, progress: { ...state.progress, cursor: latest } };
}

/** The present definition, and the owner's choices in both stores. */
function mergedSetup(former: JobSetup, own: JobSetup): Partial<JobSetup> {
  const { declared, catalogs, made, removed } = own;
  return { declared, catalogs, made, removed, ...joinChoices(former, own) };
}

function overlay<T extends object>(below: T, above: T): T {
  const given = Object.entries(above).filter(([, value]) => value !== undefined);
  return { ...below, ...Object.fromEntries(given) };
}

const runsEverySlot = ({ setup }: JobState) =>
  isEnabled(setup) && settingsOf(setup).catchUp === 'all';

/** Adds the former slots after `start` and up to `end` to what the job is owed. */
function withGap({ setup, progress }: JobState, former: JobSetup, start: number, end: number) {
  const upTo = ({ owed, plan }: JobSetup, until: number) =>
    [...owed, { ...plan, until }].map((each) => ({ ...each, until: Math.min(each.until, until) }));
  // A plan with no slots bridges those that have been run since.
  const bridge = { ...setup.plan, schedule: { at: new Date(0).toISOString() } };
  const resumeAt = Math.max(end, progress.cursor);
  const owed = [
    ...(progress.cursor < start ? upTo(setup, start) : []),
    ...upTo(former, end).filter(({ until }) => until > start),
    { ...bridge, until: resumeAt },
    ...setup.owed.filter(({ until }) => until > resumeAt),
  ];
  const cursor = Math.min(start, progress.cursor);
  return { setup: { ...setup, owed }, progress: { ...progress, cursor } };
}
