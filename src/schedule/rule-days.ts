import { Cache } from './cache.js';
import {
  countUpTo,
  dayOf,
  firstDayOfYear,
  LAST_YEAR,
  mod,
  monthOf,
  range,
  secondOfDay,
  weekdayOf,
  yearOf,
} from './civil.js';
import { DAY_CODES, PERIOD_SECONDS, type Rule } from './rule.js';
import { kindOfYear, plannerFor, type YearPlan } from './rule-years.js';
import { combineTimes, DAY_SECONDS, type Times } from './time-of-day.js';
import type { Days } from './wall.js';

/**
 * The days and times of a rule: a year's plan, thinned out by the rule's interval. A period is one
 * unit of the rule's frequency, such as an hour or a week. A day's phase is the number of periods
 * from its first one to the next one that the interval keeps.
 */
export class RuleDays implements Days {
  readonly #rule: Rule;
  readonly #planOf: (year: number) => YearPlan;
  /** The times of day before the interval and BYSETPOS have picked among them. */
  readonly #times: Times;
  /** The length of a period, or of a day if periods are longer. */
  readonly #seconds: number;
  readonly #startPeriod: number;
  readonly #firstYear: number;
  readonly #timesByPhase = new Cache<number, Times>(1024);
  readonly #yearTotals = new Cache<number, number>(1024);

  constructor(rule: Rule, startWall: number) {
    const { byHour = range(0, 23), byMinute = range(0, 59), bySecond = range(0, 59) } = rule;
    this.#rule = rule;
    this.#planOf = plannerFor(rule);
    this.#times = combineTimes(byHour, byMinute, bySecond);
    this.#seconds = PERIOD_SECONDS[rule.freq] ?? DAY_SECONDS;
    this.#startPeriod =
      this.#periodOn(dayOf(startWall)) + Math.floor(secondOfDay(startWall) / this.#seconds);
    this.#firstYear = yearOf(dayOf(startWall)) - 1;
  }

  seek(from: number, direction: 1 | -1): number | undefined {
    if (this.#picksNothing()) return undefined;
    const inRange = (year: number) => (direction > 0 ? year <= LAST_YEAR : year >= this.#firstYear);
    for (let year = yearOf(from); inRange(year); year += direction) {
      const plan = this.#planOf(year);
      const first = firstDayOfYear(year);
      const { days } = plan;
      let index =
        direction > 0 ? countUpTo(days, from - first - 1) : countUpTo(days, from - first) - 1;
      for (; index >= 0 && index < days.length; index += direction) {
        const offset = days[index] as number;
        if (this.#timesIn(plan, first, offset).length > 0) return first + offset;
      }
    }
    return undefined;
  }

  timesOn(day: number): Times {
    const year = yearOf(day);
    const first = firstDayOfYear(year);
    return this.#timesIn(this.#planOf(year), first, day - first);
  }

  /** How many of its wall times lie after `after`, up to and including `upTo`. */
  count(after: number, upTo: number): number {
    let total = this.#countInYearUpTo(upTo) - this.#countInYearUpTo(after);
    for (let year = yearOf(dayOf(after)), end = yearOf(dayOf(upTo)); year < end; year++) {
      const key = this.#phaseOn(firstDayOfYear(year)) * 28 + kindOfYear(this.#rule, year);
      total += this.#yearTotals.get(key, () => this.#countBefore(year, firstDayOfYear(year + 1)));
    }
    return total;
  }

  /** Whether BYSETPOS asks for more times than a period has, which a search would be slow to find. */
  #picksNothing(): boolean {
    const { freq, bySetPos } = this.#rule;
    if (!bySetPos || !(freq in PERIOD_SECONDS)) return false;
    const [first = 0] = this.#times;
    const inPeriod = countUpTo(this.#times, first - (first % this.#seconds) + this.#seconds - 1);
    return bySetPos.every((position) => Math.abs(position) > inPeriod);
  }

  #countInYearUpTo(wall: number): number {
    const day = dayOf(wall);
    const year = yearOf(day);
    const planned = this.#planOf(year).days.includes(day - firstDayOfYear(year));
    const today = planned ? countUpTo(this.timesOn(day), secondOfDay(wall)) : 0;
    return this.#countBefore(year, day) + today;
  }

  #countBefore(year: number, day: number): number {
    const plan = this.#planOf(year);
    const first = firstDayOfYear(year);
    const days = countUpTo(plan.days, day - first - 1);
    if (this.#rule.interval === 1 && !plan.times) return days * this.#timesAt(0).length;
    return plan.days
      .slice(0, days)
      .reduce((total, offset) => total + this.#timesIn(plan, first, offset).length, 0);
  }

  /** The times of the day that lies `offset` days after `first`, the year's first day. */
  #timesIn(plan: YearPlan, first: number, offset: number): Times {
    const times = this.#timesAt(this.#phaseOn(first + offset));
    return (times.length > 0 && plan.times?.get(offset)) || times;
  }

  #timesAt(phase: number): Times {
    if (phase * this.#seconds >= DAY_SECONDS) return [];
    const { freq, interval, bySetPos } = this.#rule;
    if (!(freq in PERIOD_SECONDS) || (interval === 1 && !bySetPos)) return this.#times;
    return this.#timesByPhase.get(phase, this.#pickTimes);
  }

  readonly #pickTimes = (phase: number): Times => {
    const { interval, bySetPos } = this.#rule;
    const [times, length] = [this.#times, this.#seconds];
    const picked: number[] = [];
    for (let from = phase * length; from < DAY_SECONDS; from += interval * length) {
      const [start, end] = [countUpTo(times, from - 1), countUpTo(times, from + length - 1)];
      for (let index = start; index < end; index++) {
        const kept =
          !bySetPos || bySetPos.includes(index - start + 1) || bySetPos.includes(index - end);
        if (kept) picked.push(times[index] as number);
      }
    }
    return picked;
  };

  #phaseOn(day: number): number {
    const { interval } = this.#rule;
    return interval === 1 ? 0 : mod(this.#startPeriod - this.#periodOn(day), interval);
  }

  /** The number of the first period that touches a day. */
  #periodOn(day: number): number {
    const { freq, wkst = 'MO', byWeekNo } = this.#rule;
    if (freq in PERIOD_SECONDS) return day * (DAY_SECONDS / this.#seconds);
    if (freq === 'MONTHLY') return monthOf(day);
    const weekBegan = day - mod(weekdayOf(day) - DAY_CODES.indexOf(wkst), 7);
    if (freq === 'WEEKLY') return Math.floor(weekBegan / 7);
    // A numbered week belongs to the year that has four of its days.
    return yearOf(byWeekNo ? weekBegan + 3 : day);
  }
}
