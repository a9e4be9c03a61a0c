import type { Job, JobChanges } from '../../model/job.js';
import { resultOf, runRecord } from '../../model/run.js';
import type { JobRecord } from '../../store/contract.js';
import type { Declaration, JobProgress, JobSetup, Plan } from '../../store/job-state.js';
import type { Change } from './cache.js';
import { union } from './failed-slots.js';
import { compilePlan, isEnabled, scheduleOf, settingsOf, withoutArgs } from './plans.js';
import { factsOf, failureOf, openRun } from './progress.js';
import { stoppingEdits } from './stopping-edits.js';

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
  const { declared, catalogs, made } = parts;
  const { schedule, timezone } = declared.settings;
  const plan = { schedule, timezone: timezone ?? declared.siteZone, anchor: now };
  // A spread would give each job's setup a shape of its own, which slows every pass over all jobs.
  const setup = {
    declared,
    catalogs,
    made,
    override: null,
    toggle: null,
    plan,
    owed: [],
    removed: false,
  };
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
  const isNewLock = !setup.declared.canBeDisabled && before.setup.declared.canBeDisabled;
  if (isNewLock && setup.override)
    setup.override = withoutStops(setup.declared, setup.override, now);

  let { cursor } = before.progress;
  const plan = planFor(setup, before, now);
  setup.owed = setup.owed.filter(({ until }) => until > cursor);
  if (plan !== setup.plan) {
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

/** An edit that stopped the job goes the way of its toggle, once the job may not be disabled. */
function withoutStops(declared: Declaration, override: JobChanges, now: number): JobChanges {
  const settings = { ...override.settings };
  for (const { key } of stoppingEdits(declared, settings, now)) delete settings[key];
  return { ...override, settings };
}

/** What an owner has chosen, or has yet to answer, in two records of one job. `own` wins. */
export function joinChoices(former: JobSetup, own: JobSetup): Partial<JobSetup> {
  const settings = { ...former.override?.settings, ...own.override?.settings };
  return {
    toggle: own.toggle ?? former.toggle,
    failedSlots: union(former.failedSlots, own.failedSlots),
    override: (former.override ?? own.override) && {
      ...former.override,
      ...own.override,
      settings,
    },
  };
}

/** `revise`, with a record of the slots that disabling the job gives up although each one matters. */
export function reviseJob(
  id: string,
  before: JobState,
  parts: Partial<JobSetup>,
  now: number,
): Change & JobState {
  const after = revise(before, parts, now);
  const givesUp = !isEnabled(after.setup) && settingsOf(before.setup).catchUp === 'all';
  if (!givesUp || !isOwed(before, now)) return after;
  const schedule = scheduleOf(before.setup);
  const [first, last] = [schedule.next(before.progress.cursor), schedule.last(now)] as [
    number,
    number,
  ];
  const run = factsOf(id, openRun(`${id}@${last}`, last, first, false, 'manual'));
  const result = resultOf('skipped', 'It was disabled while slots up to this one were due');
  const progress = { ...after.progress, failure: failureOf({ lastRun: null, ...before }) };
  return { ...after, progress, runs: [runRecord(run, result, now)] };
}

/** The plan that the settings ask for. It is the very same object if nothing has to change. */
function planFor(setup: JobSetup, before: JobState, now: number): Plan {
  const { plan } = setup;
  const { schedule, timezone: ownZone } = settingsOf(setup);
  const timezone = ownZone ?? setup.declared.siteZone;
  if (JSON.stringify(schedule) !== JSON.stringify(plan.schedule)) {
    return { schedule, timezone, anchor: now };
  }
  if (timezone === plan.timezone) return plan;
  // A move of the whole site must not bring back a last slot that has come, nor restart a count.
  const { previousAt, run } = before.progress;
  const hasBegun = previousAt !== undefined || run !== undefined || isOwed(before, now);
  const isSpent = hasBegun && compilePlan(plan).next(now) === undefined;
  return isSpent && ownZone === settingsOf(before.setup).timezone ? plan : { ...plan, timezone };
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

/** Whether its schedule had ended before it took effect. Such a job stays, to be corrected. */
export function neverHadSlot({ plan, removed }: JobSetup): boolean {
  const isOneOff = typeof plan.schedule === 'object' && 'at' in plan.schedule;
  return !removed && !isOneOff && compilePlan(plan).next(plan.anchor - 1) === undefined;
}

/** For a job that is over. One with a memo stays, hidden and without its action's secrets. */
export function retirement({ setup, progress }: JobState): Partial<JobState> & { remove?: true } {
  if (neverHadSlot(setup)) return { setup, progress };
  if (!setup.made?.memo) return { remove: true };
  const made = { ...setup.made, action: null };
  const declared = { ...setup.declared, settings: withoutArgs(setup.declared.settings) };
  return { setup: { ...setup, declared, made, override: null, removed: true }, progress };
}
