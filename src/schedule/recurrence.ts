import type { CountableSchedule, ResolvedBounds } from './bounds.js';
import { DAY_CODES, FREQUENCIES, type Frequency, isOncePerDay, type Rule } from './rule.js';
import { RuleDays } from './rule-days.js';
import { atFixedTimes } from './wall.js';
import type { Zone } from './zone.js';

/** The slots of a rule in a zone, before its end and count are applied. */
export function recurrence(given: Rule, bounds: ResolvedBounds, zone: Zone): CountableSchedule {
  const rule = fillFromStart(given, bounds);
  const days = new RuleDays(rule, bounds.start.wall);
  const wallTimes = (from: number, to: number) =>
    days.count(zone.reached(from - 1), zone.reached(to));
  const { next, last } = atFixedTimes(days, zone);
  return {
    next,
    last,
    // The wall times in a gap all fall on its end, and so make one slot.
    count(from, to) {
      let total = wallTimes(from, to);
      if (total < 2 || spacedByDays(rule)) return total;
      for (const { before, change, after } of zone.changes(from, to)) {
        if (after > before) total -= Math.max(0, wallTimes(change, change) - 1);
      }
      return total;
    },
    countAtMost: wallTimes,
  };
}

/** A gap is at most one day, from midnight to midnight, so it holds one such time at most. */
const spacedByDays = (rule: Rule): boolean =>
  isOncePerDay(rule) && Boolean(rule.byHour?.[0] || rule.byMinute?.[0] || rule.bySecond?.[0]);

/** RFC 5545 takes whatever a rule leaves open from its start. */
function fillFromStart(given: Rule, { start, startIsGiven }: ResolvedBounds): Rule {
  const rule = { ...given };
  const date = new Date(start.wall);
  const longerThan = (freq: Frequency) =>
    FREQUENCIES.indexOf(rule.freq) > FREQUENCIES.indexOf(freq);

  if (!(rule.byDay || rule.byMonthDay || rule.byYearDay)) {
    if (rule.freq === 'WEEKLY' || rule.byWeekNo) {
      rule.byDay = [DAY_CODES[date.getUTCDay()] as string];
    } else if (longerThan('WEEKLY')) {
      rule.byMonthDay = [date.getUTCDate()];
      if (rule.freq === 'YEARLY') rule.byMonth ??= [date.getUTCMonth() + 1];
    }
  }

  // BYHOUR=8 means 08:00:00, not the minute and second at which the job happened to be first seen.
  const onTheHour = !startIsGiven && given.byHour;
  const onTheMinute = !startIsGiven && (given.byHour || given.byMinute);
  if (longerThan('HOURLY')) rule.byHour ??= [date.getUTCHours()];
  if (longerThan('MINUTELY')) rule.byMinute ??= [onTheHour ? 0 : date.getUTCMinutes()];
  if (longerThan('SECONDLY')) rule.bySecond ??= [onTheMinute ? 0 : date.getUTCSeconds()];
  return rule;
}
