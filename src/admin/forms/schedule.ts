import { isDeepStrictEqual } from 'node:util';
import { timestamp } from '../../format.js';
import type { JobSettingsInfo, ScheduleSpec } from '../../index.js';
import { parseScheduleText } from '../../tools.js';
import type { FormValues } from '../context.js';
import { HttpError } from '../types.js';
import { trimmed } from './form.js';

export const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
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

/** Fields of other kinds are hidden but still sent, so each kind takes only its own. */
export function readSchedule(values: FormValues, shown: FormValues = {}): ScheduleSpec {
  const get = (name: string) => trimmed(values, name);
  const need = (name: string, what: string) => {
    if (get(name)) return get(name);
    throw new HttpError(400, `The schedule needs ${what}.`);
  };
  const moment = (key: keyof typeof MOMENTS) => {
    const parts = [`${key}Date`, `${key}Time`];
    const [date, time] = parts.map(get);
    if (time && !date) need(`${key}Date`, `a date for its ${MOMENTS[key]}, as well as a time`);
    // The fields cannot hold an offset, which an untouched moment must not lose.
    if (parts.every((name) => get(name) === trimmed(shown, name))) return shown[`${key}Exact`];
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
  if (!read) throw new HttpError(400, 'Choose a kind of schedule.');
  return parseScheduleText(JSON.stringify(read()));
}

/** Undefined if the form says the same as when it was opened. */
export function changedSchedule(values: FormValues, shown: FormValues): ScheduleSpec | undefined {
  if (values.kind === undefined) return undefined;
  const schedule = readSchedule(values, shown);
  return isDeepStrictEqual(schedule, readSchedule(shown, shown)) ? undefined : schedule;
}
