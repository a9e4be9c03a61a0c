import { CronExpressionParser } from 'cron-parser';
import { Cache } from './cache.js';
import { sortedSet } from './civil.js';
import { invalid } from './error.js';

/** In the order of a six-field expression. `key` is cron-parser's name. */
export const CRON_FIELDS = [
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

const fields = new Cache<string, CronField>(2048);
const items = new Cache<string, readonly (number | string)[]>(2048);

export function parseField(field: Field, text: string): CronField {
  return fields.get(`${field.key} ${text}`, () => {
    // cron-parser refuses a list that names a value twice, so it gets one item at a time.
    const parts = text
      .split(',')
      .flatMap((item) => items.get(`${field.key} ${item}`, () => parseItem(field, item, text)));
    return {
      text,
      values: sortedSet(parts.filter((part) => typeof part === 'number')),
      marks: [...new Set(parts.filter((part) => typeof part === 'string'))],
    };
  });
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
