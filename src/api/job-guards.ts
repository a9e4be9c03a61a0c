// The changes that are refused because they would stop a job, or lose it.
import { isDeepStrictEqual } from 'node:util';
import { maskUrl } from '../actions/url-secrets.js';
import { compilePlan, scheduleOf } from '../engine/jobs/plans.js';
import type { JobState } from '../engine/jobs/setup.js';
import { stoppingEdits } from '../engine/jobs/stopping-edits.js';
import type { Action } from '../model/action.js';
import type { JobChanges } from '../model/job.js';
import { refusal } from '../model/refusal.js';
import type { JobRecord } from '../store/contract.js';

/** Throws if the job may not be disabled, and the edit would stop it all the same. */
export function checkDoesNotStop(
  record: JobRecord,
  edit: JobChanges,
  present: Action,
  now: number,
) {
  const { declared, override } = record.setup;
  if (declared.canBeDisabled) return;
  const refuse = (field: string, rule: string) =>
    Object.assign(refusal('locked', `Job "${record.id}" may not be disabled, so ${rule}`), {
      field,
    });
  const { settings, action } = edit;
  const movesSlots = 'schedule' in settings || 'timezone' in settings;
  const edits = movesSlots ? { ...override?.settings, ...settings } : settings;
  const [stop] = stoppingEdits(declared, edits, now);
  if (stop) throw refuse(stop.key, stop.rule);
  if (action && !isDeepStrictEqual(workOf(action), workOf(present))) {
    throw refuse(action.type, 'only the secrets of what it does can be changed');
  }
}

/** An action, less what has to be renewed from time to time. */
function workOf(action: Action): unknown {
  if (action.type === 'url') return [action.method, maskUrl(action.url)];
  return action.type === 'command' ? [action.command, action.cwd] : action;
}

/**
 * Whether a change leaves a job that was made at run time with nothing to do, so that it would
 * leave the list. A one-off time that has passed counts as a slot if `mayRunAtOnce`.
 */
export function losesJob(
  before: JobState,
  after: JobState,
  now: number,
  mayRunAtOnce: boolean,
): boolean {
  if (!after.setup.made) return false;
  const hasSlot = ({ setup, progress }: JobState) =>
    scheduleOf(setup).next(progress.cursor) !== undefined;
  const { plan } = after.setup;
  if (isDeepStrictEqual(plan.schedule, before.setup.plan.schedule)) {
    return hasSlot(before) && !hasSlot(after);
  }
  const isOneOff = typeof plan.schedule === 'object' && 'at' in plan.schedule;
  if (isOneOff && mayRunAtOnce) return !hasSlot(after);
  return compilePlan(plan).next(now - 1) === undefined;
}
