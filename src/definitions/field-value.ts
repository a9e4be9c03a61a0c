import { types } from 'node:util';
import type { Action } from '../model/action.js';
import type { Descriptions } from '../model/job.js';
import { acceptSchedule } from '../schedule/dialects/foreign.js';
import { parseDuration } from '../schedule/duration.js';
import { fault, identifier, isPlain, type RawInput, text, wrong } from './checks.js';
import type { Field } from './field-row.js';
import { PRIORITIES } from './field-table.js';
import { copyArgs, MAX_TASK_BYTES } from './task-args.js';

/** The checked values of these fields, with defaults filled in, under their stored names. */
export function parseValues(fields: readonly Field[], input: RawInput, action?: Action['type']) {
  const values: Record<string, unknown> = {};
  for (const field of fields) {
    const { key, storedAs } = field;
    const fallback = action === 'url' ? (field.urlDefault ?? field.default) : field.default;
    const value = input[key] === undefined ? fallback : input[key];
    if (value === undefined && field.required) throw fault(key, 'is missing.');
    if (storedAs) values[storedAs] = value === undefined ? undefined : parseValue(field, value);
  }
  return values;
}

/** Checks a value, and gives it in its stored form. `maxBytes` limits a JSON value's text. */
export function parseValue(field: Field, value: unknown, maxBytes = MAX_TASK_BYTES): unknown {
  const { key } = field;
  if (value === null && field.default === null) return null;
  switch (field.type) {
    case 'json':
      return copyArgs(value, maxBytes);
    case 'name':
      return identifier(value, key);
    case 'names':
      if (typeof value === 'string') return [identifier(value, key)];
      if (Array.isArray(value)) return [...new Set(Array.from(value, (v) => identifier(v, key)))];
      throw wrong(key, 'a string or an array of strings', value);
    case 'text':
    case 'longText':
    case 'path':
      return text(value, key);
    case 'textByLanguage':
      return parseTexts(value, key);
    case 'boolean':
      if (typeof value === 'boolean') return value;
      throw wrong(key, 'true or false', value);
    case 'count': {
      const least = field.positive ? 1 : 0;
      if (Number.isSafeInteger(value) && (value as number) >= least) return value;
      throw wrong(key, `a whole number, ${least} or more`, value);
    }
    case 'duration': {
      const ms = parseDuration(value, key);
      if (ms > 0 || !field.positive) return ms;
      throw wrong(key, 'longer than 0', value);
    }
    case 'date':
      if (types.isDate(value) && !Number.isNaN(value.getTime()))
        return Math.max(0, value.getTime());
      throw wrong(key, 'a valid Date', value);
    case 'choice': {
      const choices = Object.keys(field.choices ?? {});
      if (choices.includes(value as string)) return value;
      throw wrong(key, `"${choices.slice(0, -1).join('", "')}" or "${choices.at(-1)}"`, value);
    }
    case 'priority': {
      const rank = typeof value === 'string' ? PRIORITIES.indexOf(value.toLowerCase()) + 1 : value;
      if (rank === 1 || rank === 2 || rank === 3 || rank === 4) return rank;
      throw wrong(key, 'low, medium, high, urgent or 1 to 4', value);
    }
    case 'schedule':
      return acceptSchedule(value);
  }
}

function parseTexts(value: unknown, key: string): Descriptions {
  if (typeof value === 'string') return value === '' ? {} : { '': value };
  if (!isPlain(value)) throw wrong(key, 'a string, or strings by language', value);
  return Object.fromEntries(
    Object.entries(value).map(([language, words]) => [language, text(words, key)]),
  );
}
