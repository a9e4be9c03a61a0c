import type { EditInput, JobInfo, ScheduleInput } from '../../index.js';
import { spaced } from '../clock.js';
import { describe } from '../language.js';
import { Refused } from '../types.js';
import type { Values, Visit } from '../visit.js';
import { readAction, valuesOfAction } from './action.js';
import { filled, withoutGaps } from './fields.js';
import { POLICY_DEFAULTS, readSettings } from './policy.js';
import { changedSchedule, readSchedule, valuesOfSchedule } from './schedule.js';

export const NEW_JOB: Values = {
  ...POLICY_DEFAULTS,
  kind: 'daily',
  time: '03:00',
  catchUp: 'once',
};

const REQUIRED = { timeout: 'Timeout', retries: 'Retries', retryDelay: 'Wait before a retry' };

export function valuesOfJob(visit: Visit, job: JobInfo): Values {
  const { key, text } = describe(job, visit.languages);
  return {
    ...valuesOfSchedule(job),
    ...(job.madeAtRunTime && valuesOfAction(job.action)),
    // As it will come back from a one-line field.
    description: text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' ').trim(),
    descriptionKey: key,
    timezone: job.timezone,
    catchUp: job.catchUp,
    maxCatchUp: String(job.maxCatchUp ?? ''),
    timeout: spaced(job.timeout),
    retries: String(job.retries),
    retryDelay: spaced(job.retryDelay),
    priority: job.priority,
  };
}

/** What the form held when it was opened. The job itself may have changed since. */
export function valuesShown(visit: Visit, job: JobInfo, values: Values): Values {
  if (values.shown === undefined) return valuesOfJob(visit, job);
  try {
    const pairs = Object.entries(JSON.parse(values.shown));
    return Object.fromEntries(pairs.map(([name, value]) => [name, String(value)]));
  } catch {
    throw new Refused(400, 'The form is damaged. Reload the page and try again.');
  }
}

/** Only what the owner changed, so that the rest goes on following the job's definition. */
export function readEdit(visit: Visit, job: JobInfo, values: Values): EditInput {
  const shown = valuesShown(visit, job, values);
  const isChanged = (name: string) =>
    name in values && filled(values, name) !== filled(shown, name);
  for (const [name, label] of Object.entries(REQUIRED)) {
    if (isChanged(name) && !filled(values, name)) throw new Refused(400, `“${label}” is empty.`);
  }
  const settings = Object.entries(readSettings(values))
    .filter(([name]) => isChanged(name))
    .map(([name, value]) => [name, value ?? null]);
  const changes: EditInput = Object.fromEntries(settings);
  if (isChanged('description')) {
    const text = filled(values, 'description');
    const key = shown.descriptionKey ?? '';
    const others = Object.entries(job.descriptions).filter(([name]) => name !== key);
    changes.description = Object.fromEntries(text ? [[key, text], ...others] : others);
  }
  return withoutGaps({
    ...changes,
    ...readAction(visit, values, { current: job.action, shown }),
    schedule: changedSchedule(values, shown),
  });
}

export function readNewJob(visit: Visit, values: Values): ScheduleInput {
  return withoutGaps({
    ...readAction(visit, values),
    ...readSettings(values),
    id: filled(values, 'name'),
    schedule: readSchedule(values),
  });
}
