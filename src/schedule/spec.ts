import { checkKeys, didYouMean } from '../model/spelling.js';
import { DAY, WEEKDAY_NAMES, WEEKDAYS } from './civil.js';
import { normalizeCron, plainText } from './cron-text.js';
import { formatDuration, parseDuration } from './duration.js';
import { invalid, ScheduleError, show } from './error.js';
import { normalizeMoment } from './moment.js';
import { formatTime, formatWindow, parseTime, parseWindow } from './time-of-day.js';
import type { ScheduleSpec } from './types.js';

const MAX_TEXT = 4096;
export const MAX_INTERVAL = 1_000_000;
const MAX_LIST = 100;
const MAX_EVERY = 36_500 * DAY;
const REPEATS = ['daily', 'weekly', 'monthly', 'yearly'];
const MAX_CRON = 1024;

/** Each checks one key of a schedule on its own, and gives its value one spelling. */
const NORMALIZERS = {
  at: normalizeMoment,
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
  start: normalizeMoment,
  end: normalizeMoment,
  count: wholeNumber(Number.MAX_SAFE_INTEGER),
};

type Key = keyof typeof NORMALIZERS;

const BOUNDS = ['start', 'end', 'count'] as const;

/** Each kind's keys in canonical order, the first of which names the kind. */
const KINDS: readonly (readonly [Key, ...Key[]])[] = [
  ['at'],
  ['every', 'windows', 'weekdays', ...BOUNDS],
  ['repeat', 'time', 'interval', 'weekdays', 'day', 'nth', 'month', ...BOUNDS],
  ['rrule', ...BOUNDS],
];
const FORMS = 'Use a cron expression, or an object with one of "at", "every", "repeat" or "rrule".';

/**
 * Checks a schedule's shape and returns it as plain JSON, in which equal schedules are spelled
 * alike. It is `compileSchedule` that checks cron fields, RRULE parts and combinations.
 */
export function parseScheduleSpec(value: unknown): ScheduleSpec {
  if (typeof value === 'string') {
    if (value.length > MAX_CRON) throw tooLong(value, MAX_CRON);
    return normalizeCron(value);
  }
  if (typeof value !== 'object' || !value || Array.isArray(value) || value instanceof Date) {
    throw new ScheduleError(`Invalid schedule ${show(value)}. ${FORMS}`);
  }
  const given = Object.fromEntries(Object.entries(value).filter(([, item]) => item != null));
  const spec: Partial<Record<Key, unknown>> = {};
  for (const key of keysOfKind(given)) {
    if (key in given) spec[key] = NORMALIZERS[key](given[key], key);
  }
  if (spec.interval === 1) delete spec.interval;
  return spec as ScheduleSpec;
}

/** Reads what a person typed: a cron expression, or a schedule as JSON. */
export function parseScheduleText(text: string): ScheduleSpec {
  if (text.length > 2 * MAX_TEXT) throw tooLong(text, 2 * MAX_TEXT);
  if (!/^\s*[{["]/.test(text)) return parseScheduleSpec(text);
  let value: unknown;
  try {
    // A word processor has curled all the quotes or none.
    value = JSON.parse(text.includes('"') ? text.trim() : plainText(text).trim());
  } catch (error) {
    if (text.trim().startsWith('"')) return parseScheduleSpec(text);
    throw new ScheduleError(
      `Invalid schedule ${show(text)}: it is not JSON (${(error as Error).message}). ` +
        'Put keys and text in double quotes, as in {"every": "25m"}.',
    );
  }
  return parseScheduleSpec(value);
}

function tooLong(text: string, limit: number): ScheduleError {
  return new ScheduleError(`Invalid schedule ${show(text)}: it is over ${limit} characters long.`);
}

function keysOfKind(given: Record<string, unknown>): readonly Key[] {
  const keys = KINDS.find(([kind]) => kind in given);
  checkKeys(given, keys ?? Object.keys(NORMALIZERS), (key, hint) => {
    if (keys && Object.hasOwn(NORMALIZERS, key)) {
      const advice = `a schedule with "${keys[0]}" takes only ${keys.join(', ')}.`;
      return invalid(key, given[key], advice);
    }
    const advice = hint || ` ${keys ? `Use ${keys.join(', ')}.` : FORMS}`;
    return new ScheduleError(`Unknown schedule key ${show(key)}.${advice}`, key);
  });
  if (!keys) throw new ScheduleError(`The schedule does not say when to run. ${FORMS}`);
  return keys;
}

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
  const hint = didYouMean(lower(value), REPEATS);
  throw invalid(key, value, `use daily, weekly, monthly or yearly.${hint}`);
}

function rrule(value: unknown, key: string): string {
  if (typeof value !== 'string' || value.length > MAX_TEXT) {
    const advice = `use text such as "FREQ=DAILY;BYHOUR=8", of at most ${MAX_TEXT} characters.`;
    throw invalid(key, value, advice);
  }
  const unfolded = value.replace(/\r?\n[ \t](?!\s*(RRULE|DTSTART))/gi, '').trim();
  const spaced = unfolded.replace(/\s+/g, ' ').replace(/ ?([;,=:]) ?/g, '$1');
  // The name of a Windows zone has spaces, and is refused as a whole.
  return (spaced.match(/(?:TZID=(?:"[^"]*"|[^:;"]*)|\S)+/gi) ?? [])
    .map((line) => (/^DTSTART/i.test(line) ? line : line.toUpperCase().replace(/^RRULE:|;$/g, '')))
    .join('\n');
}
