import { Cache } from './cache.js';
import { sortedSet } from './civil.js';
import { CRON_FIELDS, type FieldLimits, parseItem } from './cron-items.js';
import { splitZone } from './cron-text.js';
import { invalid, ScheduleError, show } from './error.js';

export interface CronField {
  readonly text: string;
  /** Sorted. Sunday is 0. */
  readonly values: readonly number[];
  /** Such as `L`, `L-3` and `15W` for the day of month; such as `5L` and `1#2` for the day of week. */
  readonly marks: readonly string[];
}

export const NICKNAMES = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekdays', '0 0 * * 1-5'],
  ['@weekends', '0 0 * * 0,6'],
  ['@hourly', '0 * * * *'],
  ['@minutely', '* * * * *'],
  ['@secondly', '* * * * * *'],
]);
const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export type CronExpression = Record<(typeof CRON_FIELDS)[number]['key'], CronField>;

export const isBare = (field: CronField): boolean => field.text === '*';

/** The date that a day of month's mark starts from. A negative one counts from the end: L is -1. */
export const dayOfMark = (mark: string): number =>
  mark.startsWith('L') ? (Number.parseInt(mark.slice(1), 10) || 0) - 1 : Number.parseInt(mark, 10);

const items = new Cache<string, readonly (number | string)[]>(2048);
const expressions = new Cache<string, CronExpression>(16_384);

/** Reads an expression that `parseScheduleSpec` has normalized, and leaves its zone aside. */
export const parseCron = (expression: string): CronExpression => expressions.get(expression, parse);

/** Takes what `parseCron` gave in an earlier process, so that it need not be parsed again. */
export function restoreCron(expression: string, parsed: CronExpression): void {
  expressions.get(expression, () => parsed);
}

function parse(expression: string): CronExpression {
  const texts = splitFields(splitZone(expression).fields);
  const entries = CRON_FIELDS.map((field, index) => {
    const text = (texts[index] as string).replaceAll('?', '*');
    return [field.key, parseField(field, text)];
  });
  const cron = Object.fromEntries(entries) as CronExpression;
  checkDateComes(cron);
  return cron;
}

function splitFields(expression: string): string[] {
  const refuse = (advice: string) =>
    new ScheduleError(`Invalid cron expression ${show(expression)}: ${advice}`);
  if (expression.startsWith('@') && !NICKNAMES.has(expression)) {
    throw refuse(`the nicknames are ${[...NICKNAMES.keys()].join(', ')}.`);
  }
  const texts = (NICKNAMES.get(expression) ?? expression).split(' ').filter(Boolean);
  if (texts.length === 5) return ['0', ...texts];
  if (texts.length === 6) return texts;
  throw refuse(
    `it has ${texts.length} field${texts.length === 1 ? '' : 's'}. Write five (minute, hour, ` +
      'day of month, month, day of week), or six with seconds first.',
  );
}

function checkDateComes({ dayOfMonth, month, dayOfWeek }: CronExpression): void {
  if (!isBare(dayOfWeek)) return;
  const lengths = dayOfMonth.marks.map((mark) => Math.abs(dayOfMark(mark)));
  const needed = Math.min(dayOfMonth.values[0] ?? Infinity, ...lengths);
  if (month.values.some((number) => needed <= (LONGEST_MONTHS[number - 1] as number))) return;
  const advice = `that date never comes in month ${show(month.text)}. For the last day, write L.`;
  throw invalid('day of month', dayOfMonth.text, advice);
}

function parseField(field: FieldLimits, text: string): CronField {
  // cron-parser refuses a list that names a value twice, so it gets one item at a time.
  const parts = text
    .split(',')
    .flatMap((item) => items.get(`${field.key} ${item}`, () => parseItem(field, item, text)));
  return {
    text,
    values: sortedSet(parts.filter((part) => typeof part === 'number')),
    marks: [...new Set(parts.filter((part) => typeof part === 'string'))],
  };
}
