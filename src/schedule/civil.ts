// Calendar arithmetic with no zone. A wall time is the milliseconds that a UTC clock showing the
// same digits would have, and a day is a count of days from 1 January 1970.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const FIRST_YEAR = 1000;
export const LAST_YEAR = 9999;
export const EARLIEST = Date.UTC(FIRST_YEAR, 0, 1);
export const LATEST = Date.UTC(LAST_YEAR + 1, 0, 1) - 1;

/** Indexed as cron and `Date` do, from Sunday. */
export const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
export const WEEKDAY_NAMES = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

export const mod = (value: number, by: number): number => value - Math.floor(value / by) * by;
export const dayOf = (wall: number): number => Math.floor(wall / DAY);
export const secondOfDay = (wall: number): number => Math.floor(mod(wall, DAY) / SECOND);
export const weekdayOf = (day: number): number => mod(day + 4, 7);

/** Months are counted from January of the year 0. */
export function monthOf(day: number): number {
  const date = new Date(day * DAY);
  return date.getUTCFullYear() * 12 + date.getUTCMonth();
}

export const firstDayOfMonth = (month: number): number =>
  Date.UTC(Math.floor(month / 12), month % 12, 1) / DAY;

export const firstDayOfYear = (year: number): number => Date.UTC(year, 0, 1) / DAY;
export const yearOf = (day: number): number => new Date(day * DAY).getUTCFullYear();

/** The whole numbers from `first` to `last`, inclusive. */
export const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

export const sortedSet = (values: Iterable<number>): number[] =>
  [...new Set(values)].sort((a, b) => a - b);

/** How many of the sorted values are at most `limit`. */
export function countUpTo(values: readonly number[], limit: number): number {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((values[middle] as number) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
