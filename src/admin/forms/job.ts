import type { EditInput, JobInfo } from '../../index.js';
import { ownZone } from '../../tools.js';
import type { FormValues, PageContext } from '../context.js';
import { HttpError } from '../http-error.js';
import { localDescription } from '../language.js';
import { readAction, valuesOfAction } from './action.js';
import {
  JOB_FIELDS,
  readFields,
  SETTINGS_FIELDS,
  UNSHOWABLE,
  valuesOfFields,
} from './field-controls.js';
import { FormError } from './refusal.js';
import { changedSchedule, readSchedule, valuesOfSchedule, zoneOf } from './schedule.js';
import { checkSchedule } from './schedule-checks.js';
import { trimmed, withoutUndefined } from './values.js';

/** A site's body parser may take only 100 kB, and an edit sends each value twice: as shown, and as typed. */
const MOST_SENT = 20_000;

const isTooLong = (text = '') =>
  String(new URLSearchParams({ text: JSON.stringify(text) })).length > MOST_SENT;

/** The controls that are left empty because their saved values would make the form too large. */
export function withheldControls(context: PageContext, job: JobInfo): string[] {
  const values = valuesOfJob(context, job);
  return ['description', 'args'].filter((name) => isTooLong(values[name]));
}

function valuesOfJob(context: PageContext, job: JobInfo): FormValues {
  const { key, text } = localDescription(job, context.languages);
  return {
    ...valuesOfFields(SETTINGS_FIELDS, (field) => job[field.key as keyof JobInfo]),
    ...valuesOfSchedule(job),
    ...(job.madeAtRunTime && valuesOfAction(context, job.action)),
    // It must equal what a one-line field sends back, or it would count as changed.
    description: text.replace(UNSHOWABLE, ' ').replace(/\s+/g, ' ').trim(),
    descriptionKey: key,
  };
}

/** What the form held when it was opened. The job itself may have changed since. */
export function valuesShown(
  context: PageContext,
  job: JobInfo,
  values: FormValues | null,
): FormValues {
  if (values?.shown === undefined) {
    const emptied = withheldControls(context, job).map((name) => [name, '']);
    return { ...valuesOfJob(context, job), ...Object.fromEntries(emptied) };
  }
  try {
    const pairs = Object.entries(JSON.parse(values.shown));
    return Object.fromEntries(pairs.map(([name, value]) => [name, String(value)]));
  } catch {
    throw new HttpError(400, 'The form is damaged. Reload the page and try again.');
  }
}

/** Only what the owner changed, so that the rest goes on following the job's definition. */
export function readEdit(context: PageContext, job: JobInfo, values: FormValues): EditInput {
  const shown = valuesShown(context, job, values);
  const isChanged = (name: string) =>
    name in values && trimmed(values, name) !== trimmed(shown, name);
  const changed = SETTINGS_FIELDS.filter(({ name }) => isChanged(name));
  const changes = readFields(context, changed, values);
  for (const { key, name, default: fallback } of changed) {
    if (trimmed(values, name) || key === 'description') continue;
    if (fallback !== null && key !== 'args')
      throw new FormError(name, 'It cannot be empty. Give a value.');
    changes[key] = null;
  }
  if (isChanged('description')) {
    const text = trimmed(values, 'description');
    const key = shown.descriptionKey ?? '';
    const others = Object.entries(job.descriptions).filter(([name]) => name !== key);
    changes.description = Object.fromEntries(text ? [[key, text], ...others] : others);
  }
  const action = readAction(context, values, { current: job.action, shown });
  checkSchedule(context, values, { job, shown });
  const schedule = changedSchedule(values, shown);
  // The zone field showed the old schedule's own zone, and not the one that the job falls back on.
  const losesZone = schedule !== undefined && ownZone(job.schedule) && !ownZone(schedule);
  if (losesZone && !isChanged('timezone')) changes.timezone = zoneOf(context, values);
  return withoutUndefined({ ...changes, ...action, schedule });
}

export function readNewJob(context: PageContext, values: FormValues) {
  const action = readAction(context, values);
  checkSchedule(context, values);
  return { ...action, ...readFields(context, JOB_FIELDS, values), schedule: readSchedule(values) };
}
