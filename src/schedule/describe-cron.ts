import cronstrue from 'cronstrue';
import {
  type CronExpression,
  type CronField,
  dayOfMark,
  isBare,
  parseCron,
} from './cron-expression.js';
import { splitZone } from './cron-text.js';
import {
  atTimes,
  list,
  monthName,
  numbered,
  ordinal,
  ranges,
  weekdayName,
  weekdayRanges,
} from './words.js';

/** cronstrue words the times only: it joins the day fields with "and", though either may match. */
export function describeCron(expression: string): string {
  const cron = parseCron(expression);
  const times = timesInWords(cron);
  const days = [daysOfMonth(cron.dayOfMonth), daysOfWeek(cron.dayOfWeek)].filter(Boolean);
  const daily = days.length === 0 && /^At \d\d:/.test(times);
  const months = cron.month.values.length < 12 && `in ${ranges(cron.month.values, monthName)}`;
  const { zone } = splitZone(expression);
  const parts = [times, daily ? 'every day' : days.join(' or '), months, zone && `${zone} time`];
  return parts.filter(Boolean).join(', ');
}

function timesInWords({ second, minute, hour }: CronExpression): string {
  const listed = atTimes(hour.values, minute.values, second.values);
  if (listed) return `A${listed.slice(1)}`;
  const hours = restate(hour, 24);
  // cronstrue words a list of hours as if the job ran only at the start of each.
  const scattered = hours.includes(',') || (hours.includes('/') && minute.values.length > 1);
  const fields = `${restate(second, 60)} ${restate(minute, 60)} ${scattered ? '*' : hours} * * *`;
  const text = cronstrue.toString(fields, { use24HourTimeFormat: true });
  return scattered ? `${text}, in ${numbered('hour', hour.values)}` : text;
}

/** A step that does not divide its field is not "every 25 minutes", so it becomes a list. */
function restate({ values }: CronField, span: number): string {
  const [first = 0, second = 0] = values;
  const step = second - first;
  const even = values.length > 1 && values.every((value, index) => value === first + index * step);
  if (values.length === span) return '*';
  if (even && first === 0 && step * values.length === span) return `*/${step}`;
  return even && step === 1 ? `${first}-${values.at(-1)}` : values.join();
}

function daysOfMonth(field: CronField): string {
  if (isBare(field)) return '';
  const days = field.marks.map(markInWords);
  if (field.values.length > 0) days.unshift(numbered('day', field.values));
  return `on ${list(days)} of the month`;
}

function markInWords(mark: string): string {
  if (mark === 'LW') return 'the last working day';
  const day = dayOfMark(mark);
  const words = day < 0 ? `the ${ordinal(day)} day` : `day ${day}`;
  return mark.endsWith('W') ? `the working day nearest to ${words}` : words;
}

export function daysOfWeek(field: CronField): string {
  if (isBare(field)) return '';
  const days = field.marks.map((mark) => {
    const position = ordinal(mark[1] === 'L' ? -1 : Number(mark[2]));
    return `the ${position} ${weekdayName(Number(mark[0]))} of the month`;
  });
  if (field.values.length > 0) days.unshift(weekdayRanges(field.values));
  return `on ${list(days, 'or')}`;
}
