import type { Change } from '../../engine/jobs/cache.js';
import { isEnabled, settingsOf } from '../../engine/jobs/plans.js';
import { type JobState, revise } from '../../engine/jobs/setup.js';
import type { RunRecord } from '../../model/run.js';
import type { JobRecord } from '../../store/contract.js';
import type { JobProgress, JobSetup } from '../../store/job-state.js';

export interface Merging {
  /** Names the former store. A job that bears it has been merged already. */
  mark: string;
  /** The job's history in the present store. */
  runs: readonly RunRecord[];
  now: number;
}

/** Joins a job of a former store with its present state, so that no slot is lost or run again. */
export function mergeJob(former: JobRecord, own: JobRecord | null, how: Merging): Change | null {
  const { mark, now } = how;
  if (own?.setup.takenFrom === mark) return null;
  const slots = how.runs.filter(({ trigger }) => trigger !== 'manual');
  // A job that an interrupted takeover brought may have had its last run since, and be gone.
  if (!own && slots.some(({ scheduledAt }) => scheduledAt >= lastClaimed(former))) return null;
  const { setup, progress } = own ? joined(former, own, slots, now) : former;
  const runs = former.lastRun && !own?.lastRun ? [former.lastRun] : [];
  return { setup: { ...setup, takenFrom: mark }, progress, runs };
}

const lastClaimed = ({ progress }: JobState) => progress.run?.scheduledAt ?? progress.cursor + 1;

function joined(former: JobState, own: JobState, slots: RunRecord[], now: number): JobState {
  const { declared, catalogs, made, removed } = own.setup;
  const [older, newer] = [former.setup.override, own.setup.override];
  const settings = { ...older?.settings, ...newer?.settings };
  const parts: Partial<JobSetup> = {
    ...{ declared, catalogs, made, removed },
    toggle: own.setup.toggle ?? former.setup.toggle,
    override: (older ?? newer) && { ...older, ...newer, settings },
  };
  const { run, owner, previousAt } = own.progress;
  const hasRun = previousAt !== undefined || slots.length > 0 || (run && run.trigger !== 'manual');
  const isBusy = run !== undefined || owner !== undefined;
  // An unfinished run has to make way for the present one, so its slot becomes due again.
  const unfinished = isBusy && former.progress.run?.trigger !== 'manual' && former.progress.run;
  const cursor = unfinished ? unfinished.scheduledAt - 1 : former.progress.cursor;
  const given = Object.entries(own.progress).filter(([, value]) => value !== undefined);
  const progress: JobProgress = {
    ...former.progress,
    ...Object.fromEntries(given),
    ...(isBusy && { run, owner, restUntil: own.progress.restUntil }),
  };
  if (!hasRun)
    return revise({ setup: former.setup, progress: { ...progress, cursor } }, parts, now);

  const state = revise({ setup: own.setup, progress }, parts, now);
  const anchors = [own.setup.plan, ...own.setup.owed].map(({ anchor }) => anchor);
  const began = Math.min(...anchors, ...slots.map(({ dueAt }) => dueAt - 1));
  const owesAll = [former, state].every(({ setup }) => isEnabled(setup) && runsEverySlot(setup));
  if (owesAll && cursor < began) return withGap(state, former.setup, cursor, began);
  return {
    ...state,
    progress: { ...state.progress, cursor: Math.max(state.progress.cursor, cursor) },
  };
}

const runsEverySlot = (setup: JobSetup) => settingsOf(setup).catchUp === 'all';

/** Owes the former slots from `cursor` to `end`, and none of those that have been run since. */
function withGap({ setup, progress }: JobState, former: JobSetup, cursor: number, end: number) {
  const missed = [...former.owed, { ...former.plan, until: end }];
  const noSlots = { ...setup.plan, schedule: { at: new Date(0).toISOString() } };
  const owed = [
    ...missed.map((plan) => ({ ...plan, until: Math.min(plan.until, end) })),
    { ...noSlots, until: Math.max(end, progress.cursor) },
    ...setup.owed,
  ];
  return { setup: { ...setup, owed }, progress: { ...progress, cursor } };
}
