import { checkKeys } from '../model/spelling.js';
import { invalid, ScheduleError, show } from './error.js';
import { MAX_TEXT, NORMALIZERS } from './spec-values.js';
import type { ScheduleSpec } from './types.js';

type Key = keyof typeof NORMALIZERS;

const MAX_CRON = 1024;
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
  if (typeof value === 'string') return tidyCron(value);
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
  if (!/^\s*[{["]/.test(text)) return parseScheduleSpec(text);
  if (text.length > 2 * MAX_TEXT) throw tooLong(text, 2 * MAX_TEXT);
  let value: unknown;
  try {
    value = JSON.parse(text.trim());
  } catch (error) {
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

function tidyCron(text: string): string {
  if (text.length > MAX_CRON) throw tooLong(text, MAX_CRON);
  const tidy = text.trim().toLowerCase().replace(/\s+/g, ' ');
  // L and LW are capitals, except for the l of "jul".
  return tidy.replace(/(?<=^|[\d ,]|sun|mon|tue|wed|thu|fri|sat)lw?\b/g, (mark) =>
    mark.toUpperCase(),
  );
}

function keysOfKind(given: Record<string, unknown>): readonly Key[] {
  const keys = KINDS.find(([kind]) => kind in given);
  checkKeys(given, keys ?? Object.keys(NORMALIZERS), (key, hint) => {
    if (keys && Object.hasOwn(NORMALIZERS, key)) {
      return invalid(
        key,
        given[key],
        `a schedule with "${keys[0]}" takes only ${keys.join(', ')}.`,
      );
    }
    const advice = hint || ` ${keys ? `Use ${keys.join(', ')}.` : FORMS}`;
    return new ScheduleError(`Unknown schedule key ${show(key)}.${advice}`, key);
  });
  if (!keys) throw new ScheduleError(`The schedule does not say when to run. ${FORMS}`);
  return keys;
}
