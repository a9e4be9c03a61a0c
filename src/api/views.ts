import { summarizeAction } from '../actions/summary.js';
import { PRIORITIES } from '../definitions/field-table.js';
import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { summarize } from '../engine/jobs/failed-slots.js';
import { withoutArgs } from '../engine/jobs/plans.js';
import { failureOf, isStillCancelling } from '../engine/jobs/progress.js';
import { bodyOf } from '../engine/tasks/records.js';
import type { Action } from '../model/action.js';
import type { JobSettings, Priority } from '../model/job.js';
import { copyJson } from '../model/json.js';
import { viewRun } from '../model/run-view.js';
import type { PriorityName } from '../model/task-input.js';
import { splitZone } from '../schedule/cron-text.js';
import { describeSchedule } from '../schedule/describe.js';
import { ownZone } from '../schedule/own-zone.js';
import type { JobRecord, TaskRecord } from '../store/contract.js';
import { descriptionOf } from './check-definitions.js';
import { isOverridden, overriddenAction } from './job-overrides.js';
import type { JobDetails, JobInfo, JobSettingsInfo, QueuedTask } from './types.js';

// Jobs and tasks as callers are shown them.

const COUNTED_SLOTS = 100;

/** What takes parsing to tell of a job's schedule. */
const described = new WeakMap<JobSettings, { text: string; zone: string | undefined }>();

export function viewJob(entry: JobEntry, engine: Engine): JobInfo {
  const now = engine.now();
  const { setup, progress, lastRun } = entry.record as JobRecord;
  const { declared } = setup;
  const { action, settings } = entry;
  const open = progress.run?.startedAt ? undefined : progress.run;
  const nextAt = entry.dueAtWith({ ...progress, owner: undefined, run: open });
  const overridden = isOverridden(entry, engine.options.follow);
  const failed = setup.failedSlots && summarize(setup.failedSlots);
  const why = action && engine.traits.whyOnlySite(action, settings.isolate);
  const lacking =
    action?.type === 'missing' ? action.reason : why && `Only the site can run it: ${why}.`;
  return {
    id: entry.id,
    ...viewSettings(settings, declared.siteZone),
    package: declared.package,
    source: entry.local?.job.source ?? null,
    action: action && summarizeAction(setup.made ? engine.options.follow(action) : action),
    enabled: entry.enabled,
    switchedOff: declared.switchedOff,
    canBeEdited: declared.canBeEdited,
    canBeDisabled: declared.canBeDisabled,
    madeAtRunTime: setup.made !== null,
    running: progress.owner !== undefined,
    pendingRun: open ? { id: open.id, attempt: open.attempt + 1 } : null,
    nextRunAt: nextAt === Infinity ? null : new Date(nextAt || now),
    lastRun:
      lastRun && viewRun({ ...lastRun, cancelling: isStillCancelling(entry.record as JobRecord) }),
    backlog:
      entry.enabled && settings.catchUp === 'all' ? backlogOf(entry, progress.cursor, now) : null,
    failedSlots: failed
      ? { ...failed, first: new Date(failed.first), last: new Date(failed.last) }
      : null,
    failure: failureOf({ progress, lastRun }),
    declared: overridden
      ? { ...viewSettings(declared.settings, declared.siteZone), enabled: declared.enabled }
      : null,
    problem: entry.fault ?? lacking,
  };
}

/** Only the view of a single job has its arguments, since they may hold a secret. */
export function viewJobDetails(entry: JobEntry, engine: Engine): JobDetails {
  const view: JobDetails = viewJob(entry, engine);
  const { settings } = entry.local?.job ?? (entry.record as JobRecord).setup.declared;
  const add = (to: { args?: unknown } | null, args: unknown) => {
    if (to && args !== undefined) to.args = copyJson(args, 'args', Infinity);
  };
  const first = overriddenAction(entry, engine.options.follow);
  if (view.declared && first) view.declared.action = summarizeAction(first);
  add(view, entry.args);
  add(view.declared, settings.args);
  return view;
}

function viewSettings(settings: JobSettings, siteZone: string): JobSettingsInfo {
  const { schedule, descriptions } = settings;
  const { text, zone } = describe(settings);
  return {
    ...withoutArgs(settings),
    // Copies, since the caller may change them.
    schedule: typeof schedule === 'string' ? schedule : structuredClone(schedule),
    descriptions: { ...descriptions },
    scheduleText: text,
    timezone: zone ?? settings.timezone ?? siteZone,
    description: descriptionOf(descriptions),
    priority: priorityName(settings.priority),
  };
}

function describe(settings: JobSettings) {
  let known = described.get(settings);
  if (!known) {
    const { schedule } = settings;
    // A job's zone is shown beside its schedule, so the words need not have it too.
    const times = typeof schedule === 'string' ? splitZone(schedule).fields : schedule;
    known = { text: describeSchedule(times), zone: ownZone(schedule) };
    described.set(settings, known);
  }
  return known;
}

function backlogOf(
  { schedule, settings }: JobEntry,
  cursor: number,
  now: number,
): JobInfo['backlog'] {
  const first = schedule.next(cursor) ?? Infinity;
  if (first > now) return null;
  let slots = 0;
  let at = first;
  for (; at <= now && slots < COUNTED_SLOTS; slots++) at = schedule.next(at) ?? Infinity;
  if (at <= now)
    slots = 1 + Math.floor((slots * ((schedule.last(now) ?? at) - first)) / (at - first));
  return { since: new Date(first), slots: Math.min(slots, settings.maxCatchUp ?? Infinity) };
}

function priorityName(priority: Priority): PriorityName {
  return PRIORITIES[priority - 1] as PriorityName;
}

/** Arguments are left out, since they are the likeliest place for a secret. */
export function viewTask(
  task: TaskRecord,
  follow: (stored: Action) => Action,
  error: string | null = null,
): QueuedTask {
  const { action, description } = bodyOf(task);
  return {
    id: task.id,
    state: task.state,
    cancelling: task.cancelling,
    description,
    action: summarizeAction(follow(action)),
    priority: priorityName(task.priority),
    group: task.group,
    attempt: task.attempt,
    addedAt: new Date(task.addedAt),
    runAt: task.runAt > 0 ? new Date(task.runAt) : null,
    suspendedBy: (task.state === 'waiting' && task.notes?.suspendedBy) || null,
    progress: task.notes?.progress ? { ...task.notes.progress } : null,
    error,
  };
}
