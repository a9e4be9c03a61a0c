// English phrases that the descriptions of all kinds of schedule share.
import { WEEKDAY_NAMES } from './civil.js';
import { combineTimes, formatTime, type TimeParts } from './time-of-day.js';
import type { Bounds, Moment } from './types.js';

export const MONTH_NAMES =
  'January February March April May June July August September October November December'.split(
    ' ',
  );
const ORDINALS = ['first', 'second', 'third', 'fourth', 'fifth'];

export const monthName = (month: number): string => MONTH_NAMES[month - 1] as string;
export const weekdayName = (weekday: number): string => WEEKDAY_NAMES[weekday % 7] as string;

export function list(items: readonly string[], joint = 'and'): string {
  return items.length < 2
    ? items.join()
    : `${items.slice(0, -1).join(', ')} ${joint} ${items.at(-1)}`;
}

/** Sorted numbers, with three or more in a row as a range: "1 to 5 and 20". */
export function ranges(
  values: readonly number[],
  name: (value: number) => string = String,
): string {
  const runs: number[][] = [];
  for (const value of values) {
    const run = runs.at(-1);
    if (run?.at(-1) === value - 1) run.push(value);
    else runs.push([value]);
  }
  const names = runs.map((run) => run.map((value) => name(value)));
  return list(names.flatMap((run) => (run.length > 2 ? `${run[0]} to ${run.at(-1)}` : run)));
}

const fromMonday = (weekdays: readonly number[]) => weekdays.map((day) => day || 7).sort();

export const weekdayRanges = (weekdays: readonly number[]): string =>
  ranges(fromMonday(weekdays), weekdayName);

/** One day out of a set, as in "the last working day". */
export function anyOfWeekdays(weekdays: readonly number[]): string {
  const days = fromMonday(weekdays);
  const known = { 12345: 'working day', 67: 'weekend day', 1234567: 'day' }[Number(days.join(''))];
  return known ?? list(days.map(weekdayName), 'or');
}

/** A negative position counts from the end. */
export function ordinal(position: number): string {
  if (position < 0) return position === -1 ? 'last' : `${ordinal(-position)} to last`;
  const suffix = Math.floor(position / 10) % 10 === 1 ? '' : ['', 'st', 'nd', 'rd'][position % 10];
  return ORDINALS[position - 1] ?? `${position}${suffix || 'th'}`;
}

export const every = (amount: number, unit: string): string =>
  `Every ${amount === 1 ? unit : `${amount} ${unit}s`}`;

/** "day 1", or "days 1 and 15". */
export const numbered = (unit: string, values: readonly number[]): string =>
  `${unit}${values.length === 1 ? '' : 's'} ${ranges(values)}`;

const MAX_LISTED_TIMES = 8;

/** "at 08:00 and 20:00", unless there are too many times to list. */
export function atTimes(...parts: TimeParts): string | undefined {
  const times = combineTimes(...parts);
  return times.length > MAX_LISTED_TIMES ? undefined : `at ${list(times.map(formatTime))}`;
}

/** Takes a normalized moment. */
export function momentInWords(moment: Moment): string {
  const [date = '', time] = String(moment).split('T');
  const [year, month, day] = date.split('-').map(Number);
  const clock = time ? ` at ${time.replace(/(:00)?\.000Z$/, 'Z').replace('Z', ' UTC')}` : '';
  return `${day} ${monthName(month as number)} ${year}${clock}`;
}

export function boundsInWords({ start, end, count }: Bounds): string {
  const parts = [
    start && `from ${momentInWords(start)}`,
    end && `until ${momentInWords(end)}`,
    count && (count === 1 ? 'once' : `${count} times`),
  ];
  return parts.map((part) => (part ? `, ${part}` : '')).join('');
}

export const phrase = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(' ');
