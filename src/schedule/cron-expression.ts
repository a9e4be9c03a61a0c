import { Cache } from './cache.js';
import { CRON_FIELDS, type CronField, parseField } from './cron-field.js';
import { invalid, ScheduleError, show } from './error.js';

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
