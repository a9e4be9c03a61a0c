// Expressions that are ours, and that another product reads otherwise.

import { WEEKDAYS } from '../civil.js';
import { type CronExpression, isBare, parseCron } from '../cron-expression.js';
import { splitZone, withZone } from '../cron-text.js';
import { daysOfWeek } from '../describe-cron.js';
import { parseDuration } from '../duration.js';
import type { ScheduleSpec } from '../types.js';
import { ruleOf, withoutYear } from './with-year.js';

/** Each gives both readings, and how to write the other one. Takes a normalized, valid schedule. */
export function notesOn(spec: ScheduleSpec): string[] {
  if (typeof spec !== 'string') return 'every' in spec ? notesOnInterval(spec.every) : [];
  const { zone, fields } = splitZone(spec);
  const words = fields.split(' ');
  const six = words.length === 5 ? ['0', ...words] : words;
  const note = six[3] === '?' ? onWeekdayNumbers(six, zone) : onBothDays(spec, six, zone);
  return note ? [note] : [];
}

/** Many schedulers count an interval in seconds or minutes. */
export function notesOnInterval(every: unknown): string[] {
  const ms = parseDuration(every, 'every');
  if (ms >= 1000) return [];
  return [
    `It runs every ${ms} milliseconds, which is what a number with no unit counts. For seconds or minutes, write '${ms}s' or '${ms}m'.`,
  ];
}

function onWeekdayNumbers(fields: string[], zone: string | undefined): string | undefined {
  let theirs: string;
  try {
    theirs = withoutYear(fields, '*', zone) as string;
  } catch {
    // With a weekday 0, say, it cannot be theirs.
    return undefined;
  }
  const [here, there] = [fields.join(' '), theirs].map((text) =>
    daysOfWeek(parseCron(text).dayOfWeek),
  );
  if (here === there) return undefined;
  return (
    `Here, as in crontab and Spring, 1 is Monday, so this runs ${here}. In Quartz and AWS 1 is ` +
    `Sunday, so there it runs ${there}. For that, write "${theirs}".`
  );
}

function onBothDays(spec: string, fields: string[], zone: string | undefined): string | undefined {
  const cron = parseCron(spec);
  if (isBare(cron.dayOfMonth) || isBare(cron.dayOfWeek)) return undefined;
  // Vixie cron takes a field that only starts with a star for an unrestricted one.
  const isStarred = [cron.dayOfMonth, cron.dayOfWeek].some(({ text }) => text.startsWith('*'));
  const others = `${isStarred ? 'crontab, ' : ''}Spring and node-cron`;
  const both = `Here it runs on each day that fits either day field. In ${others} a day must fit both`;
  const nth = nthWeekdays(cron);
  if (nth === undefined) {
    const rrule = zone === undefined && ruleOf(cron);
    return `${both}.${rrule ? ` For that, write ${JSON.stringify({ rrule })}.` : ''}`;
  }
  const [second, minute, hour, , month] = fields;
  const theirs = withZone(zone, `${second} ${minute} ${hour} * ${month} ${nth}`.replace(/^0 /, ''));
  const days = daysOfWeek(parseCron(theirs).dayOfWeek);
  return `${both}, so there it runs only ${days}. For that, write "${theirs}".`;
}

/** Such as `mon#1`, if the days of the month are whole weeks from its start: 1-7, 8-14 and so on. */
function nthWeekdays({ dayOfMonth, dayOfWeek }: CronExpression): string | undefined {
  if (dayOfMonth.marks.length + dayOfWeek.marks.length > 0) return undefined;
  const weeks = [...new Set(dayOfMonth.values.map((day) => Math.ceil(day / 7)))];
  if (dayOfMonth.values.length !== weeks.length * 7) return undefined;
  return dayOfWeek.values.flatMap((day) => weeks.map((week) => `${WEEKDAYS[day]}#${week}`)).join();
}
