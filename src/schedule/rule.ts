/** The repeating part of an RFC 5545 rule, to which calendar schedules are also reduced. */
export interface Rule {
  freq: Frequency;
  interval: number;
  /** Such as `MO` or `-1FR`. */
  byDay?: string[];
  byMonth?: number[];
  byMonthDay?: number[];
  byYearDay?: number[];
  byWeekNo?: number[];
  byHour?: number[];
  byMinute?: number[];
  bySecond?: number[];
  bySetPos?: number[];
  wkst?: string;
}

/** The period of each frequency, shortest first. */
export const PERIOD_NAMES = {
  SECONDLY: 'second',
  MINUTELY: 'minute',
  HOURLY: 'hour',
  DAILY: 'day',
  WEEKLY: 'week',
  MONTHLY: 'month',
  YEARLY: 'year',
};

export type Frequency = keyof typeof PERIOD_NAMES;
export const FREQUENCIES = Object.keys(PERIOD_NAMES) as Frequency[];

/** The length of a period in seconds, for the frequencies whose periods fit in a day. */
export const PERIOD_SECONDS: Partial<Record<Frequency, number>> = {
  SECONDLY: 1,
  MINUTELY: 60,
  HOURLY: 3600,
  DAILY: 86_400,
};

export const DAY_CODES = ['SU', 'MO', 'TU', 'WE', 'TH', 'FR', 'SA'];

export const isOncePerDay = ({ byHour, byMinute, bySecond }: Rule): boolean =>
  [byHour, byMinute, bySecond].every((part) => part?.length === 1);
