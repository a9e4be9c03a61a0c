import type { Job } from '../../model/job.js';
import type { JobRecord } from '../../store/contract.js';
import type { Declaration, JobProgress, JobSetup, Plan } from '../../store/job-state.js';
import { compilePlan, isEnabled, scheduleOf, settingsOf } from './plans.js';
import { openRun } from './progress.js';

// The transitions that deploys and owners cause. They are pure: time is an argument.

export type JobState = Pick<JobRecord, 'setup' | 'progress'>;

/** A clock that goes back further than this was wrong, and its cursors are not waited for. */
export const CLOCK_STEP_MS = 24 * 3600_000;

export function declare(job: Job, siteZone: string, switchedOff: boolean): Declaration {
  const { settings, enabled, canBeEdited, canBeDisabled } = job;
  return {
    settings,
    enabled,
    canBeEdited,
    canBeDisabled,
    switchedOff,
    package: job.package,
    siteZone,
  };
}

/** The state of a job that the store sees for the first time. */
export function install(
  job: Job,
  parts: Pick<JobSetup, 'declared' | 'catalogs' | 'made'>,
  now: number,
): JobState {
  const { schedule, timezone } = parts.declared.settings;
  const plan = { schedule, timezone: timezone ?? parts.declared.siteZone, anchor: now };
  const setup = { ...parts, override: null, toggle: null, plan, owed: [], removed: false };
  const progress: JobProgress = { cursor: firstCursor(setup, now) };
  if (job.runOnInstall && isEnabled(setup) && progress.cursor === now) {
    progress.run = openRun(`${job.id}@${now}`, now, now, false, 'visit');
  }
  return { setup, progress };
}

/** Changes a job's setup, and moves its cursor so that no backlog is invented or dropped. */
export function revise(before: JobState, parts: Partial<JobSetup>, now: number): JobState {
  const setup = { ...before.setup, ...parts };
  if (!setup.declared.canBeEdited) setup.override = null;
  if (!setup.declared.canBeDisabled && setup.toggle === false) setup.toggle = null;

  let { cursor } = before.progress;
  const { schedule, timezone } = settingsOf(setup);
  const plan: Plan = { schedule, timezone: timezone ?? setup.declared.siteZone, anchor: now };
  setup.owed = setup.owed.filter(({ until }) => until > cursor);
  if (JSON.stringify(plan) !== JSON.stringify({ ...setup.plan, anchor: now })) {
    const owes = isOwed(before, now);
    // After the clock has gone back, an earlier plan must not hold the new one off.
    const earlier = setup.owed.map((owed) => ({ ...owed, until: Math.min(owed.until, now) }));
    setup.owed = owes ? [...earlier, { ...setup.plan, until: now }] : [];
    setup.plan = plan;
    const { previousAt = -Infinity, run } = before.progress;
    const ran = Math.max(previousAt, run?.scheduledAt ?? -Infinity);
    const first = firstCursor(setup, now);
    // A one-off in the past keeps its cursor, unless it is the very slot that ran.
    if (!owes) cursor = first < now - 1 && first + 1 !== ran ? first : Math.max(first, ran);
  } else if (isEnabled(setup) && !isEnabled(before.setup)) {
    setup.owed = [];
    cursor = Math.max(cursor, now);
  }
  return { setup, progress: { ...before.progress, cursor } };
}

/** If the job's state was written by a clock far ahead of this one, the state from now on. */
export function rewind({ setup, progress }: JobState, now: number): JobState | null {
  const limit = now + CLOCK_STEP_MS;
  const { cursor, previousAt, restUntil, run, ...rest } = progress;
  if (cursor <= limit && (run?.scheduledAt ?? 0) <= limit) return null;
  const plan = { ...setup.plan, anchor: Math.min(setup.plan.anchor, now) };
  return {
    setup: { ...setup, plan, owed: [] },
    progress: {
      ...rest,
      cursor: Math.min(cursor, now),
      succeededAt: undefined,
      ...(rest.owner ? { run } : {}),
    },
  };
}

/** Whether a slot is due. No visit has come for it, and a new schedule must not drop it. */
function isOwed({ setup, progress }: JobState, now: number): boolean {
  if (!isEnabled(setup)) return false;
  return (scheduleOf(setup).next(progress.cursor) ?? Infinity) <= now;
}

function firstCursor({ plan, made }: JobSetup, now: number): number {
  const schedule = compilePlan(plan);
  const spec = plan.schedule;
  if (typeof spec === 'string') return now;
  if ('every' in spec && spec.start === undefined && !spec.windows?.length) return now - 1;
  return 'at' in spec && made ? (schedule.last(now) ?? now + 1) - 1 : now;
}

/** A running job is only marked, so that a new one with its id cannot overlap it. */
export function removal({ setup, progress }: JobState): { setup: JobSetup } | { remove: true } {
  if (!progress.owner) return { remove: true };
  const made = setup.made && { ...setup.made, memo: undefined };
  return { setup: { ...setup, made, removed: true } };
}

/** For a job that is over. One with a memo stays, hidden and without its action's secrets. */
export function retirement({ setup, progress }: JobState): Partial<JobState> & { remove?: true } {
  if (!setup.made?.memo) return { remove: true };
  const made = { ...setup.made, action: null };
  return { setup: { ...setup, made, override: null, removed: true }, progress };
}
