import { CronExpressionParser } from 'cron-parser';
import { Cache } from './cache.js';
import { sortedSet } from './civil.js';
import { invalid, ScheduleError, show } from './error.js';

/** In the order of a six-field expression. `key` is cron-parser's name. */
const CRON_FIELDS = [
  { name: 'second', key: 'second', min: 0, max: 59, span: 60, also: '' },
  { name: 'minute', key: 'minute', min: 0, max: 59, span: 60, also: '' },
  { name: 'hour', key: 'hour', min: 0, max: 23, span: 24, also: '' },
  { name: 'day of month', key: 'dayOfMonth', min: 1, max: 31, span: 31, also: ', L or LW' },
  { name: 'month', key: 'month', min: 1, max: 12, span: 12, also: ' or jan-dec' },
  { name: 'day of week', key: 'dayOfWeek', min: 0, max: 7, span: 7, also: ' or sun-sat' },
] as const;

type Field = (typeof CRON_FIELDS)[number];

export interface CronField {
  readonly text: string;
  /** Sorted. Sunday is 0. */
  readonly values: readonly number[];
  /** `L` and `LW` for the day of month; such as `5L` and `1#2` for the day of week. */
  readonly marks: readonly string[];
}

const NICKNAMES = new Map([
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

const items = new Cache<string, readonly (number | string)[]>(2048);
const expressions = new Cache<string, CronExpression>(16_384);

/** Reads an expression that `parseScheduleSpec` has tidied. */
export const parseCron = (expression: string): CronExpression => expressions.get(expression, parse);

/** Takes what `parseCron` gave in an earlier process, so that it need not be parsed again. */
export function restoreCron(expression: string, parsed: CronExpression): void {
  expressions.get(expression, () => parsed);
}

function parse(expression: string): CronExpression {
  const texts = splitFields(expression);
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
  if (!isBare(dayOfWeek) || dayOfMonth.marks.length > 0) return;
  const earliest = dayOfMonth.values[0] as number;
  if (month.values.some((number) => earliest <= (LONGEST_MONTHS[number - 1] as number))) return;
  const advice = `that date never comes in month ${show(month.text)}. For the last day, write L.`;
  throw invalid('day of month', dayOfMonth.text, advice);
}

function parseField(field: Field, text: string): CronField {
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

function parseItem(field: Field, item: string, text: string): (number | string)[] {
  const refuse = (advice: string) => invalid(field.name, text, advice);
  const { min, max, span, also } = field;
  if (item === '') throw refuse('the list has an empty item. Remove the stray comma or space.');
  if (/^h(?![a-z])/i.test(item)) throw refuse('H is not supported. Write the value that you want.');
  const step = Number(/\/(\d+)$/.exec(item)?.[1] ?? 1);
  if (step < 1 || step > span) {
    throw refuse(
      `the step ${step} is not within 1-${span}. For a longer period, use { "every": … }.`,
    );
  }

  try {
    return expand(field, item);
  } catch (error) {
    if (/min\(\d+\) > max/.test(String(error))) {
      throw refuse(`the range ${item} runs backwards. Write it as two ranges in a list.`);
    }
    throw refuse(`use ${min}-${max}${also}, with *, lists (a,b), ranges (a-b) or steps (*/n).`);
  }
}

function expand(field: Field, item: string): (number | string)[] {
  const expression = CRON_FIELDS.map((other) => (other === field ? item : '1')).join(' ');
  const parsed = CronExpressionParser.parse(expression).fields;
  const values: (number | string)[] = [...parsed[field.key].values];
  if (field.key !== 'dayOfWeek') return values;
  const { nthDay } = parsed.dayOfWeek;
  return values.map((value) => {
    const weekday = Number.parseInt(String(value), 10) % 7;
    if (nthDay) return `${weekday}#${nthDay}`;
    return typeof value === 'string' ? `${weekday}L` : weekday;
  });
}
