import { FIRST_YEAR, firstDayOfMonth, LAST_YEAR, monthOf, weekdayOf } from './civil.js';
import { type CronExpression, isBare, parseCron } from './cron-expression.js';
import { invalid } from './error.js';
import { TimeGrid, type Times } from './times.js';
import type { Schedule } from './types.js';
import { atFixedTimes, type Days, onRealClock } from './wall.js';
import type { Zone } from './zone.js';

export function compileCron(expression: string, zone: Zone, anchor: number): Schedule {
  const cron = parseCron(expression);
  const days = new CronDays(cron);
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

/** Works a month at a time, with a bit for each of its days: bit 0 is the 1st. */
class CronDays implements Days {
  readonly #cron: CronExpression;
  readonly #times: Times;
  #month = 0;
  #first = 0;
  #length = 0;
  #bits = 0;

  constructor(cron: CronExpression) {
    this.#cron = cron;
    this.#times = new TimeGrid(cron.hour.values, cron.minute.values, cron.second.values);
  }

  timesOn(): Times {
    return this.#times;
  }

  seek(day: number, direction: 1 | -1): number | undefined {
    if (day < this.#first || day >= this.#first + this.#length) this.#open(monthOf(day));
    const index = day - this.#first;
    let bits = this.#bits & (direction > 0 ? -1 << index : -1 >>> (31 - index));
    for (let month = this.#month + direction; bits === 0; month += direction) {
      if (month < FIRST_YEAR * 12 - 1 || month > LAST_YEAR * 12 + 11) return undefined;
      if (!this.#cron.month.values.includes((month % 12) + 1)) continue;
      this.#open(month);
      bits = this.#bits;
    }
    return this.#first + 31 - Math.clz32(direction > 0 ? bits & -bits : bits);
  }

  #open(month: number): void {
    this.#month = month;
    this.#first = firstDayOfMonth(month);
    this.#length = firstDayOfMonth(month + 1) - this.#first;
    const wanted = this.#cron.month.values.includes((month % 12) + 1);
    this.#bits = wanted ? matchingDays(this.#cron, weekdayOf(this.#first), this.#length) : 0;
  }
}

const EVERY_SEVENTH = 0x10204081;

function matchingDays(cron: CronExpression, firstWeekday: number, length: number): number {
  const { dayOfMonth, dayOfWeek } = cron;
  const whole = -1 >>> (32 - length);
  const firstOn = (weekday: number) => (weekday - firstWeekday + 7) % 7;
  if (isBare(dayOfMonth) && isBare(dayOfWeek)) return whole;

  let bits = 0;
  if (!isBare(dayOfMonth)) {
    for (const day of dayOfMonth.values) bits |= 1 << (day - 1);
    for (const mark of dayOfMonth.marks) {
      const lastWeekday = (firstWeekday + length - 1) % 7;
      const weekend = lastWeekday === 0 ? 2 : Number(lastWeekday === 6);
      bits |= 1 << (length - 1 - (mark === 'LW' ? weekend : 0));
    }
  }
  if (!isBare(dayOfWeek)) {
    for (const weekday of dayOfWeek.values) bits |= EVERY_SEVENTH << firstOn(weekday);
    for (const mark of dayOfWeek.marks) {
      const first = firstOn(Number(mark[0]));
      const weeks = mark[1] === 'L' ? Math.floor((length - 1 - first) / 7) : Number(mark[2]) - 1;
      if (first + 7 * weeks < length) bits |= 1 << (first + 7 * weeks);
    }
  }
  return bits & whole;
}
