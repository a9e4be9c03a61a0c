// The expressions of AWS and Quartz, in our terms.
import { WEEKDAYS } from '../civil.js';
import {
  type CronExpression,
  type CronField,
  dayOfMark,
  isBare,
  parseCron,
} from '../cron-expression.js';
import { CRON_FIELDS, type FieldLimits, forwardRanges } from '../cron-items.js';
import { withZone } from '../cron-text.js';
import type { ScheduleSpec } from '../types.js';

/** A weekday field that counts from 1 for Sunday, with names in place of its numbers. */
function namedWeekdays(text: string): string {
  const named = (item: string) => {
    const open = /^([1-7])(\/\d)$/.exec(item);
    // Their week ends on Saturday, where ours may take in Sunday again.
    if (open) return `${WEEKDAYS[Number(open[1]) - 1]}-sat${open[2]}`;
    if (item === 'L') return 'sat';
    return item.replace(/(?<![#/\d])\d+/g, (day) => WEEKDAYS[Number(day) - 1] ?? '!');
  };
  return text.split(',').map(named).join();
}

/**
 * `fields` run from the second to the day of week. Throws or gives undefined if we have no
 * equivalent.
 */
export function withoutYear(
  fields: string[],
  year: string,
  zone: string | undefined,
): ScheduleSpec | undefined {
  // Only the products that count weekdays from Sunday demand a ? in one of the day fields.
  const startsOnSunday = fields[3] === '?';
  const ours = fields.map((text, index) => {
    const field = CRON_FIELDS[index] as FieldLimits;
    const items = (field.key === 'dayOfWeek' && startsOnSunday ? namedWeekdays(text) : text)
      .replace('?', '*')
      .split(',');
    return items.map((item) => forwardRanges(field, item)).join();
  });
  const expression = ours.slice(ours[0] === '0' ? 1 : 0).join(' ');
  const cron = parseCron(expression);
  if (year === '*' || year === '?') return withZone(zone, expression);
  const [, first, last = first] = /^(\d{4})(?:-(\d{4}))?$/.exec(year) ?? [];
  const isEither = !isBare(cron.dayOfMonth) && !isBare(cron.dayOfWeek);
  const rrule = first && zone === undefined && !isEither && ruleOf(cron);
  return rrule ? { rrule, start: `${first}-01-01`, end: `${last}-12-31` } : undefined;
}

/** The RRULE for the days that fit both day fields. None can say "the nearest working day". */
export function ruleOf(cron: CronExpression): string | undefined {
  const { second, minute, hour, dayOfMonth, month, dayOfWeek } = cron;
  if (dayOfMonth.text.includes('W')) return undefined;
  const fromEnd = dayOfMonth.marks.map(dayOfMark);
  const parts = {
    BYMONTH: isBare(month) ? [] : month.values,
    BYMONTHDAY: isBare(dayOfMonth) ? [] : [...dayOfMonth.values, ...fromEnd],
    BYDAY: isBare(dayOfWeek) ? [] : ruleWeekdays(dayOfWeek),
    BYHOUR: hour.values,
    BYMINUTE: minute.values,
    BYSECOND: second.values,
  };
  const frequency = dayOfWeek.marks.length > 0 ? 'MONTHLY' : 'DAILY';
  const given = Object.entries(parts).filter(([, values]) => values.length > 0);
  return [`FREQ=${frequency}`, ...given.map(([name, values]) => `${name}=${values}`)].join(';');
}

const ruleWeekday = (day: number) => (WEEKDAYS[day] as string).slice(0, 2).toUpperCase();

function ruleWeekdays({ values, marks }: CronField): string[] {
  const nth = marks.map((mark) => (mark[2] ?? '-1') + ruleWeekday(Number(mark[0])));
  return [...values.map(ruleWeekday), ...nth];
}
