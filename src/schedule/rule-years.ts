// A rule picks the same days in any two years that begin on the same weekday and are equally long.
// So rrule-temporal expands one year of each kind, in UTC as a stand-in for wall time, and neither
// the age of a rule nor its zone adds to that work.
import { RRuleTemporal } from 'rrule-temporal';
import { Cache } from './cache.js';
import { DAY, dayOf, firstDayOfYear, range, secondOfDay, weekdayOf } from './civil.js';
import { DAY_CODES, isOncePerDay, PERIOD_SECONDS, type Rule } from './rule.js';
import type { Times } from './time-of-day.js';

export interface YearPlan {
  /** Sorted, and counted from 0 for 1 January. The rule's interval is not yet applied. */
  readonly days: readonly number[];
  /** By day, where BYSETPOS picks among the times of several days. */
  readonly times?: ReadonlyMap<number, Times>;
}

type DayRule = Omit<Rule, 'interval'>;

const SAMPLE_YEARS = range(2001, 2028);

const isLeap = (year: number) => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);

/** A number below 28. Week numbers also depend on the lengths of the adjacent years. */
export function kindOfYear(rule: DayRule, year: number): number {
  const neighbours = rule.byWeekNo
    ? 2 * Number(isLeap(year - 1)) + 3 * Number(isLeap(year + 1))
    : 0;
  return weekdayOf(firstDayOfYear(year)) * 4 + Number(isLeap(year)) + neighbours;
}

const planners = new Cache<string, (year: number) => YearPlan>(256);

/** Rules that differ only in interval or time of day share their plans. */
export function plannerFor(rule: Rule): (year: number) => YearPlan {
  const { freq, byDay, byMonth, byMonthDay, byYearDay, byWeekNo, wkst } = rule;
  const { byHour, byMinute, bySecond, bySetPos } = rule;
  const days: DayRule = { freq, byDay, byMonth, byMonthDay, byYearDay, byWeekNo, wkst };
  // Below a week, the day parts only filter, and BYSETPOS picks within a day.
  if (freq in PERIOD_SECONDS) Object.assign(days, { freq: 'YEARLY', byDay: byDay ?? DAY_CODES });
  else if (bySetPos && isOncePerDay(rule)) days.bySetPos = bySetPos;
  else if (bySetPos) Object.assign(days, { byHour, byMinute, bySecond, bySetPos });

  return planners.get(JSON.stringify(days), () => {
    const plans: YearPlan[] = [];
    return (year) => {
      const kind = kindOfYear(days, year);
      plans[kind] ??= planYear(days, kind);
      return plans[kind];
    };
  });
}

function planYear(rule: DayRule, kind: number): YearPlan {
  const year = SAMPLE_YEARS.find((sample) => kindOfYear(rule, sample) === kind) as number;
  const first = firstDayOfYear(year);
  const end = firstDayOfYear(year + 1);
  // The week that holds 1 January may have begun in the year before.
  const lead = rule.byWeekNo ? 366 : rule.freq === 'WEEKLY' ? 7 : 0;
  const walls = new RRuleTemporal({
    ...rule,
    dtstart: midnight(first - lead),
    until: midnight(end + 7),
  })
    .all()
    .map((date) => date.epochMilliseconds - first * DAY)
    .filter((wall) => wall >= 0 && wall < (end - first) * DAY);

  const times = new Map<number, Times>();
  for (const wall of walls)
    times.set(dayOf(wall), [...(times.get(dayOf(wall)) ?? []), secondOfDay(wall)]);
  return { days: [...times.keys()], times: rule.byHour && times };
}

/** All that the library reads of a Temporal.ZonedDateTime, which Node 20 lacks. */
function midnight(day: number) {
  return { timeZoneId: 'UTC', toString: () => `${new Date(day * DAY).toISOString()}[UTC]` };
}
