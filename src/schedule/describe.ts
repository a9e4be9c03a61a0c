import { isByMonth } from './calendar.js';
import { WEEKDAYS } from './civil.js';
import { describeCron } from './describe-cron.js';
import { describeRrule } from './describe-rrule.js';
import { parseDuration, periodInWords } from './duration.js';
import { type Frequency, PERIOD_NAMES } from './rule.js';
import { parseScheduleSpec } from './spec.js';
import type { CalendarSpec, IntervalSpec, ScheduleSpec } from './types.js';
import * as words from './words.js';

/** The schedule in plain English, with 24-hour times. Throws if it is malformed. */
export function describeSchedule(given: ScheduleSpec): string {
  const spec = parseScheduleSpec(given);
  if (typeof spec === 'string') return describeCron(spec);
  if ('at' in spec) return `Once, on ${words.momentInWords(spec.at)}`;
  if ('rrule' in spec) return describeRrule(spec);
  return ('every' in spec ? interval(spec) : calendar(spec)) + words.boundsInWords(spec);
}

const numbers = (weekdays: readonly string[]) => weekdays.map((name) => WEEKDAYS.indexOf(name));
const onWeekdays = (weekdays?: readonly string[]) =>
  weekdays && `on ${words.weekdayRanges(numbers(weekdays))}`;

function interval({ every, windows, weekdays }: IntervalSpec): string {
  return words.phrase(
    `Every ${periodInWords(parseDuration(every, 'every'))}`,
    windows && words.list(windows.map((window) => `between ${window.replace('-', ' and ')}`)),
    onWeekdays(weekdays),
  );
}

function calendar(spec: CalendarSpec): string {
  const byMonth = isByMonth(spec);
  const time = spec.time && `at ${spec.time}`;
  if (spec.weekdays && !byMonth && !spec.interval) {
    return words.phrase(`Every ${words.weekdayRanges(numbers(spec.weekdays))}`, time);
  }
  return words.phrase(
    words.every(spec.interval ?? 1, PERIOD_NAMES[spec.repeat.toUpperCase() as Frequency]),
    byMonth ? dayInMonth(spec) : onWeekdays(spec.weekdays),
    time,
  );
}

function dayInMonth({ repeat, weekdays, day, nth, month }: CalendarSpec): string {
  const name = month ? words.monthName(month) : repeat === 'yearly' && 'the starting month';
  const ofMonth = name && `of ${name}`;
  if (nth) {
    const kind = weekdays ? words.anyOfWeekdays(numbers(weekdays)) : 'starting weekday';
    return words.phrase(`on the ${words.ordinal(nth)} ${kind}`, ofMonth);
  }
  if (!day) return month ? `in ${name}` : '';
  if (day === -1 || day === 31) return words.phrase('on the last day', ofMonth);
  const mayLack = day > 28 && (month ?? 2) === 2;
  return words.phrase(
    month ? `on ${day} ${name}` : words.phrase(`on day ${day}`, ofMonth),
    mayLack && '(or the last day of a shorter month)',
  );
}
