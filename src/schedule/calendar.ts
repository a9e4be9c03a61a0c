import { resolveBounds, withinBounds } from './bounds.js';
import { range, WEEKDAYS } from './civil.js';
import { invalid } from './error.js';
import { recurrence } from './recurrence.js';
import type { Frequency, Rule } from './rule.js';
import { parseTime } from './time-of-day.js';
import type { CalendarSpec, Schedule } from './types.js';
import type { Zone } from './zone.js';

export function compileCalendar(spec: CalendarSpec, zone: Zone, anchor: number): Schedule {
  checkCombination(spec);
  const bounds = resolveBounds(spec, zone, anchor);
  const rule: Rule = {
    freq: spec.repeat.toUpperCase() as Frequency,
    interval: spec.interval ?? 1,
    ...dayParts(spec, new Date(bounds.start.wall)),
    ...timeParts(spec.time),
  };
  return withinBounds(recurrence(rule, bounds, zone), bounds, () => {
    const cause = spec.repeat === 'daily' && spec.weekdays ? 'on those weekdays' : 'before 10000';
    const advice = `the schedule never fires, as no date counted from its start falls ${cause}.`;
    return invalid('interval', rule.interval, advice);
  });
}

export const isByMonth = ({ repeat }: CalendarSpec) => repeat === 'monthly' || repeat === 'yearly';

function checkCombination(spec: CalendarSpec): void {
  const { repeat, weekdays, day, nth, month } = spec;
  if (month && repeat !== 'yearly') throw invalid('month', month, 'it needs repeat "yearly".');
  for (const key of ['day', 'nth'] as const) {
    if (!spec[key] || isByMonth(spec)) continue;
    throw invalid(key, spec[key], 'it needs repeat "monthly" or "yearly".');
  }
  if (day && nth) throw invalid('day', day, 'give either day or nth, not both.');
  if (weekdays && !nth && isByMonth(spec)) {
    const advice = `with repeat "${repeat}", nth must say which one: 1 to 4, or -1 for the last.`;
    throw invalid('weekdays', weekdays.join(), advice);
  }
}

function dayParts(spec: CalendarSpec, start: Date): Partial<Rule> {
  const codes = (names: readonly string[]) => names.map((name) => name.slice(0, 2).toUpperCase());
  if (!isByMonth(spec)) return { byDay: spec.weekdays && codes(spec.weekdays) };

  const byMonth = spec.repeat === 'yearly' ? [spec.month ?? start.getUTCMonth() + 1] : undefined;
  if (spec.nth) {
    const byDay = codes(spec.weekdays ?? [WEEKDAYS[start.getUTCDay()] as string]);
    return { byMonth, byDay, bySetPos: [spec.nth] };
  }
  const day = spec.day ?? start.getUTCDate();
  // An RRULE skips a month that lacks the day, whereas this takes the month's last.
  if (day > 28) return { byMonth, byMonthDay: range(28, day), bySetPos: [-1] };
  return { byMonth, byMonthDay: [day] };
}

function timeParts(time: string | undefined): Partial<Rule> {
  if (time === undefined) return {};
  const seconds = parseTime(time);
  return {
    byHour: [Math.floor(seconds / 3600)],
    byMinute: [Math.floor(seconds / 60) % 60],
    bySecond: [seconds % 60],
  };
}
