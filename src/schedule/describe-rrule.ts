// rrule-temporal's own wording uses a 12-hour clock, and calls every negative position "last".
import { parseRrule } from './rrule.js';
import { DAY_CODES, PERIOD_NAMES, type Rule } from './rule.js';
import type { RruleSpec } from './types.js';
import * as words from './words.js';

export function describeRrule(spec: RruleSpec): string {
  const { rule, bounds, timezone } = parseRrule(spec);
  const { byDay, byMonth, byMonthDay, byYearDay, byWeekNo, bySetPos, wkst } = rule;
  const unit = PERIOD_NAMES[rule.freq];
  const selection = words.phrase(
    words.every(rule.interval, unit),
    byDay && `on ${weekdays(byDay)}`,
    byMonthDay && `${byDay ? 'if it is' : 'on'} ${positions(byMonthDay)} day of the month`,
    byYearDay &&
      `${byDay || byMonthDay ? 'if it is' : 'on'} ${positions(byYearDay)} day of the year`,
    byWeekNo && `in ${positions(byWeekNo)} week of the year`,
    byMonth && `in ${words.ranges(byMonth, words.monthName)}`,
    times(rule, bounds.start !== undefined),
    timezone && timezone !== 'UTC' && `(${timezone})`,
  );
  const clauses = [
    selection,
    bySetPos && `only ${positions(bySetPos)} of these in each ${unit}`,
    wkst && wkst !== 'MO' && `with weeks starting on ${dayName(wkst)}`,
  ];
  return clauses.filter(Boolean).join(', ') + words.boundsInWords(bounds);
}

const dayName = (code: string) => words.weekdayName(DAY_CODES.indexOf(code));

function positions(values: number[]): string {
  const ordered = [...values.filter((value) => value > 0), ...values.filter((value) => value < 0)];
  return `the ${words.list(ordered.map(words.ordinal))}`;
}

function weekdays(byDay: string[]): string {
  const plain = byDay.map((day) => DAY_CODES.indexOf(day)).filter((day) => day >= 0);
  const days = byDay
    .filter((day) => day.length > 2)
    .map((day) => `the ${words.ordinal(Number(day.slice(0, -2)))} ${dayName(day.slice(-2))}`);
  return words.list(plain.length > 0 ? [words.weekdayRanges(plain), ...days] : days);
}

function times({ freq, interval, byHour, byMinute, bySecond }: Rule, hasStart: boolean): string {
  const thinned = freq === 'SECONDLY' || freq === 'MINUTELY' || (freq === 'HOURLY' && interval > 1);
  if (byHour && !thinned && (byMinute || !hasStart)) {
    const listed = words.atTimes(byHour, byMinute ?? [0], bySecond ?? [0]);
    if (listed) return listed;
  }
  return words.phrase(
    byHour && `in ${words.numbered('hour', byHour)}`,
    byMinute && `at ${words.numbered('minute', byMinute)}`,
    bySecond && `at ${words.numbered('second', bySecond)}`,
  );
}
