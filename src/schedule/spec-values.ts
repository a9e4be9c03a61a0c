// Checks each key of a schedule on its own, and gives its value one spelling.
import { didYouMean } from '../model/spelling.js';
import { DAY, WEEKDAY_NAMES, WEEKDAYS } from './civil.js';
import { formatDuration, parseDuration } from './duration.js';
import { invalid } from './error.js';
import { tidyMoment } from './moment.js';
import { formatTime, formatWindow, parseTime, parseWindow } from './time-of-day.js';

export const MAX_TEXT = 4096;
export const MAX_INTERVAL = 1_000_000;
const MAX_LIST = 100;
const MAX_EVERY = 36_500 * DAY;
const REPEATS = ['daily', 'weekly', 'monthly', 'yearly'];

const lower = (value: unknown) => (typeof value === 'string' ? value.trim().toLowerCase() : '');

function wholeNumber(max: number, last = '') {
  return (value: unknown, key: string): number => {
    const number = /^-?\d+$/.test(lower(value)) ? Number(value) : value;
    if (typeof number === 'number' && Number.isInteger(number)) {
      if ((number >= 1 && number <= max) || (last && number === -1)) return number;
    }
    const limits = max === Number.MAX_SAFE_INTEGER ? 'of 1 or more' : `from 1 to ${max}`;
    throw invalid(key, value, `use a whole number ${limits}${last}.`);
  };
}

function list(value: unknown, key: string): unknown[] {
  const items = typeof value === 'string' ? value.split(',', MAX_LIST + 1) : value;
  if (Array.isArray(items) && items.length > 0 && items.length <= MAX_LIST) return [...items];
  throw invalid(key, value, `give a list of 1 to ${MAX_LIST} items, or leave ${key} out.`);
}

function weekdays(value: unknown, key: string): string[] {
  const given = list(value, key).map((item) => {
    const word = lower(item);
    const day = WEEKDAY_NAMES.findIndex((name) => name.toLowerCase().startsWith(word));
    if (word.length >= 2 && day >= 0) return WEEKDAYS[day];
    throw invalid(key, item, 'use mon, tue, wed, thu, fri, sat or sun.');
  });
  return [...WEEKDAYS.slice(1), 'sun'].filter((day) => given.includes(day));
}

function windows(value: unknown, key: string): string[] {
  return list(value, key).map(parseWindow).map(formatWindow).sort();
}

function every(value: unknown, key: string): string {
  const ms = parseDuration(value, key);
  if (ms > 0 && ms <= MAX_EVERY) return formatDuration(ms);
  throw invalid(key, value, 'it must be longer than zero, and at most 100 years.');
}

function repeat(value: unknown, key: string): string {
  if (REPEATS.includes(lower(value))) return lower(value);
  throw invalid(
    key,
    value,
    `use daily, weekly, monthly or yearly.${didYouMean(lower(value), REPEATS)}`,
  );
}

function rrule(value: unknown, key: string): string {
  if (typeof value !== 'string' || value.length > MAX_TEXT) {
    const advice = `use text such as "FREQ=DAILY;BYHOUR=8", of at most ${MAX_TEXT} characters.`;
    throw invalid(key, value, advice);
  }
  const words = value
    .replace(/\r?\n[ \t](?!\s*(RRULE|DTSTART))/gi, '')
    .trim()
    .split(/\s+/);
  const lines = words
    .join(' ')
    .replace(/ ?([;,=:]) ?/g, '$1')
    .split(' ');
  return lines
    .map((line) => (/^DTSTART/i.test(line) ? line : line.toUpperCase().replace(/^RRULE:|;$/g, '')))
    .join('\n');
}

export const NORMALIZERS = {
  at: tidyMoment,
  every,
  windows,
  weekdays,
  repeat,
  time: (value: unknown) => formatTime(parseTime(value)),
  interval: wholeNumber(MAX_INTERVAL),
  day: wholeNumber(31, ', or -1 for the last day'),
  nth: wholeNumber(4, ', or -1 for the last'),
  month: wholeNumber(12),
  rrule,
  start: tidyMoment,
  end: tidyMoment,
  count: wholeNumber(Number.MAX_SAFE_INTEGER),
};
