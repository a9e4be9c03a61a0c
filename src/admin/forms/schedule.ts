import { isDeepStrictEqual } from 'node:util';
import { timestamp } from '../../format.js';
import type { JobInfo, JobSettingsInfo, ScheduleSpec } from '../../index.js';
import { parseScheduleText } from '../../tools.js';
import type { FormValues, PageContext } from '../context.js';
import { FormError } from './refusal.js';
import { trimmed } from './values.js';

/** The job that a form edits, and what the form held when it was opened. */
export type Edit = { job: JobInfo; shown: FormValues };

export const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
/** The keys that take a date and a time, each with its word in an error. */
const MOMENTS = { at: 'run', start: 'start', end: 'end' };

/** The fields of the editor for a job's schedule. */
export function valuesOfSchedule({ schedule, timezone }: JobSettingsInfo): FormValues {
  if (typeof schedule === 'string') return { kind: 'cron', cron: schedule };
  const values: FormValues = {};
  for (const [key, value] of Object.entries(schedule)) {
    if (key === 'weekdays') for (const day of value) values[day] = 'on';
    else if (key === 'windows') values.windows = value.join(', ');
    else if (Object.hasOwn(MOMENTS, key)) {
      const wall = value.endsWith('Z') ? timestamp(new Date(value), timezone) : value;
      const [date, time = ''] = wall.split(/[T ]/);
      values[`${key}Date`] = date;
      values[`${key}Time`] = time.replace(/(?<=:\d\d):00$/, '');
      values[`${key}Exact`] = value;
    } else values[key] = String(value);
  }
  if (values.nth) values.day = `nth${values.nth}`;
  values.kind = values.repeat ?? ['at', 'every', 'rrule'].find((key) => key in schedule);
  return values;
}

function readDate(values: FormValues, name: string): string | undefined {
  const text = trimmed(values, name);
  // Date carries 30 February over into March.
  if (text === undefined || new Date(`${text}T00:00Z`).toJSON()?.slice(0, 10) === text) return text;
  throw new FormError(name, 'Give a real date as year, month and day, such as 2027-02-14.');
}

function readTime(values: FormValues, name: string): string | undefined {
  const text = trimmed(values, name);
  if (text === undefined || /^([01]?\d|2[0-3])(:[0-5]\d){1,2}$/.test(text)) return text;
  throw new FormError(name, 'Give a time from 00:00 to 23:59, such as 08:00.');
}

/** Fields of other kinds are hidden but still sent, so each kind takes only its own. */
export function readSchedule(values: FormValues, shown: FormValues = {}): ScheduleSpec {
  const get = (name: string) => trimmed(values, name);
  const need = (name: string, what: string) => {
    if (get(name)) return get(name);
    throw new FormError(name, `The schedule needs ${what}.`);
  };
  const moment = (key: keyof typeof MOMENTS) => {
    const parts = [`${key}Date`, `${key}Time`];
    // The fields cannot hold an offset, which an untouched moment must not lose.
    if (parts.every((name) => get(name) === trimmed(shown, name))) return shown[`${key}Exact`];
    const time = readTime(values, `${key}Time`);
    if (time) need(`${key}Date`, `a date for its ${MOMENTS[key]}, as well as a time`);
    const date = readDate(values, `${key}Date`);
    return time ? `${date}T${time}` : date;
  };
  const bounds = () => ({ start: moment('start'), end: moment('end'), count: get('count') });
  const ticked = WEEKDAYS.filter(get);
  const weekdays = ticked.length > 0 ? ticked : undefined;
  const calendar = { repeat: values.kind, time: get('time'), interval: get('interval') };
  const nth = /^nth(.+)/.exec(get('day') ?? '')?.[1];
  const inMonth = nth ? { nth, weekdays } : { day: get('day') };
  const every = () => need('every', 'a length of time, such as 15m');
  const kinds = new Map<unknown, () => unknown>([
    ['cron', () => need('cron', 'a cron expression, such as */15 * * * *')],
    ['at', () => need('atDate', 'a date') && { at: moment('at') }],
    ['every', () => ({ every: every(), windows: get('windows'), weekdays, ...bounds() })],
    ['daily', () => ({ ...calendar, weekdays, ...bounds() })],
    ['weekly', () => ({ ...calendar, weekdays, ...bounds() })],
    ['monthly', () => ({ ...calendar, ...inMonth, ...bounds() })],
    ['yearly', () => ({ ...calendar, ...inMonth, month: get('month'), ...bounds() })],
    ['rrule', () => ({ rrule: need('rrule', 'a rule, such as FREQ=DAILY;BYHOUR=8'), ...bounds() })],
  ]);
  const read = kinds.get(values.kind);
  if (!read) throw new FormError('kind', 'Choose a kind of schedule.');
  return parseScheduleText(JSON.stringify(read()));
}

/** Undefined if the form says the same as when it was opened. */
export function changedSchedule(values: FormValues, shown: FormValues): ScheduleSpec | undefined {
  if (values.kind === undefined) return undefined;
  const schedule = readSchedule(values, shown);
  return isDeepStrictEqual(schedule, readSchedule(shown, shown)) ? undefined : schedule;
}

export const zoneOf = ({ status }: PageContext, values: FormValues) =>
  trimmed(values, 'timezone') ?? status.timezone;
