// The fields of a cron expression, and what one item of a field's list stands for.
import { CronExpressionParser } from 'cron-parser';
import { range, WEEKDAYS } from './civil.js';
import { invalid } from './error.js';
import { MONTH_NAMES } from './words.js';

/** In the order of a six-field expression. `key` is cron-parser's name. */
export const CRON_FIELDS = [
  { name: 'second', key: 'second', min: 0, max: 59, span: 60, also: '' },
  { name: 'minute', key: 'minute', min: 0, max: 59, span: 60, also: '' },
  { name: 'hour', key: 'hour', min: 0, max: 23, span: 24, also: '' },
  {
    name: 'day of month',
    key: 'dayOfMonth',
    min: 1,
    max: 31,
    span: 31,
    also: ', L, L-3, LW or 15W',
  },
  { name: 'month', key: 'month', min: 1, max: 12, span: 12, also: ' or jan-dec' },
  { name: 'day of week', key: 'dayOfWeek', min: 0, max: 7, span: 7, also: ' or sun-sat' },
] as const;

export type FieldLimits = (typeof CRON_FIELDS)[number];

/** `L-3`, `L-3W` and `15W`, which cron-parser does not know. */
const DAY_MARK = /^(?:L-0?([1-9]|[12]\d|30)W?|0?([1-9]|[12]\d|3[01])W)$/;
const MONTHS = MONTH_NAMES.map((name) => name.slice(0, 3).toLowerCase());

/** Numbers and marks. `text` is the whole field, for an error. */
export function parseItem(field: FieldLimits, item: string, text: string): (number | string)[] {
  const refuse = (advice: string) => invalid(field.name, text, advice);
  const { key, min, max, span, also } = field;
  if (item === '') throw refuse('the list has an empty item. Remove the stray comma or space.');
  if (/^h(?![a-z])/i.test(item)) throw refuse('H is not supported. Write the value that you want.');
  if (key === 'dayOfMonth' && DAY_MARK.test(item)) return [item.replace(/\b0/, '')];
  if (key === 'dayOfWeek' && item === 'L') {
    throw refuse('for Quartz\'s Saturday write "sat", and for the last Friday of a month "friL".');
  }
  const step = Number(/\/(\d+)$/.exec(item)?.[1] ?? 1);
  if (step < 1 || step > span) {
    throw refuse(
      `the step ${step} is not within 1-${span}. For a longer period, use { "every": … }.`,
    );
  }

  try {
    return expand(field, item);
  } catch {
    const forwards = forwardRanges(field, item);
    if (forwards !== item) throw refuse(`the range ${item} runs backwards. Write ${forwards}.`);
    throw refuse(`use ${min}-${max}${also}, with *, lists (a,b), ranges (a-b) or steps (*/n).`);
  }
}

function expand(field: FieldLimits, item: string): (number | string)[] {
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

/** A range that passes its field's end, such as `22-2`, as a list. Any other item stays. */
export function forwardRanges({ key, min, max, span }: FieldLimits, item: string): string {
  const [, from = '', to = '', step = '1'] = /^(\w+)-(\w+)(?:\/([1-9]\d?))?$/.exec(item) ?? [];
  const names = key === 'month' ? MONTHS : key === 'dayOfWeek' ? WEEKDAYS : [];
  const numberOf = (text: string) => (/^\d+$/.test(text) ? +text : names.indexOf(text) + min);
  const [first, last] = [numberOf(from), numberOf(to)];
  if (!(last >= min && last < first && first <= max)) return item;
  const wrapped = (value: number) => min + ((value - min) % span);
  const values = range(first, last + span).filter((_, index) => index % +step === 0);
  if (step !== '1' || names.length > 0) {
    return values.map((value) => names[wrapped(value) - min] ?? wrapped(value)).join();
  }
  const part = (low: number, high: number) => (low === high ? low : `${low}-${high}`);
  return `${part(first, max)},${part(min, last)}`;
}
