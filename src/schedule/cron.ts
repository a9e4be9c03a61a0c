import { FIRST_YEAR, firstDayOfMonth, LAST_YEAR, mod, monthOf, weekdayOf } from './civil.js';
import { type CronExpression, dayOfMark, isBare, parseCron } from './cron-expression.js';
import { splitZone } from './cron-text.js';
import { invalid } from './error.js';
import { combineTimes } from './time-of-day.js';
import type { Schedule } from './types.js';
import { atFixedTimes, type Days, onRealClock } from './wall.js';
import { type Zone, zoneNamed } from './zone.js';

interface DayMark {
  day: number;
  /** It has a W. */
  isNearest: boolean;
}

export function compileCron(expression: string, jobZone: Zone, anchor: number): Schedule {
  const { zone: own } = splitZone(expression);
  const zone = own === undefined ? jobZone : zoneNamed(own);
  const cron = parseCron(expression);
  const days = cronDays(cron);
  if (cron.hour.text.startsWith('*')) return onRealClock(days, zone);
  if (!cron.minute.text.startsWith('*')) return atFixedTimes(days, zone);
  const schedule = onRealClock(days, zone);
  // Only an expression that picks single days of a month can pick none but those of a clock change.
  const picksDays = !isBare(cron.dayOfMonth) || cron.dayOfWeek.marks.length > 0;
  if (picksDays && schedule.next(anchor) === undefined) {
    const advice = `it never comes, as clocks in ${zone.name} skip it on those days.`;
    throw invalid('hour', cron.hour.text, advice);
  }
  return schedule;
}

function cronDays(cron: CronExpression): Days {
  const times = combineTimes(cron.hour.values, cron.minute.values, cron.second.values);
  const marks = cron.dayOfMonth.marks.map((mark) => ({
    day: dayOfMark(mark),
    isNearest: mark.endsWith('W'),
  }));
  return {
    timesOn: () => times,
    seek(from, direction) {
      const inRange = (month: number) =>
        month >= FIRST_YEAR * 12 - 1 && month < (LAST_YEAR + 1) * 12;
      for (let month = monthOf(from); inRange(month); month += direction) {
        if (!cron.month.values.includes((month % 12) + 1)) continue;
        const [first, last] = [firstDayOfMonth(month), firstDayOfMonth(month + 1) - 1];
        let day = Math.min(Math.max(from, first), last);
        for (; day >= first && day <= last; day += direction) {
          if (matches(cron, marks, day - first + 1, weekdayOf(day), last - day)) return day;
        }
      }
      return undefined;
    },
  };
}

/** If both day fields are restricted, either may match. `left` counts the month's later days. */
function matches(
  cron: CronExpression,
  marks: DayMark[],
  date: number,
  weekday: number,
  left: number,
): boolean {
  const { dayOfMonth, dayOfWeek } = cron;
  const byDate =
    dayOfMonth.values.includes(date) ||
    marks.some((mark) => fitsMark(mark, date, weekday, date + left));
  if (isBare(dayOfWeek)) return byDate;
  const byWeekday =
    dayOfWeek.values.includes(weekday) ||
    dayOfWeek.marks.includes(`${weekday}#${Math.ceil(date / 7)}`) ||
    (left < 7 && dayOfWeek.marks.includes(`${weekday}L`));
  return byWeekday || (byDate && !isBare(dayOfMonth));
}

/** With W it is the working day nearest to the mark's date, and never one of another month. */
function fitsMark(
  { day, isNearest }: DayMark,
  date: number,
  weekday: number,
  length: number,
): boolean {
  const target = day < 0 ? length + 1 + day : day;
  if (!isNearest) return date === target;
  if (target < 1 || target > length) return false;
  const targetWeekday = mod(weekday + target - date, 7);
  if (targetWeekday === 6) return date === (target === 1 ? 3 : target - 1);
  if (targetWeekday === 0) return date === (target === length ? target - 2 : target + 1);
  return date === target;
}
