import { countUpTo, dayOf, firstDayOfYear, LAST_YEAR, yearOf } from './civil.js';
import type { Pattern } from './rule-pattern.js';
import { kindOfYear, type YearPlan } from './rule-years.js';
import type { Times } from './times.js';
import { type Days, secondOfDay } from './wall.js';

/** A pattern whose interval counts from a start. */
export class RuleDays implements Days {
  readonly #pattern: Pattern;
  readonly #startPeriod: number;
  readonly #firstYear: number;
  #year = 0;
  #first = 0;
  #end = 0;
  #plan: YearPlan = { days: [] };

  constructor(pattern: Pattern, startWall: number) {
    this.#pattern = pattern;
    this.#startPeriod = pattern.periodAt(startWall);
    this.#firstYear = yearOf(dayOf(startWall)) - 1;
  }

  seek(from: number, direction: 1 | -1): number | undefined {
    if (!this.#pattern.hasTimes) return undefined;
    this.#openAt(from);
    for (;;) {
      const { days } = this.#plan;
      const offset = from - this.#first;
      let index = direction > 0 ? countUpTo(days, offset - 1) : countUpTo(days, offset) - 1;
      for (; index >= 0 && index < days.length; index += direction) {
        const day = this.#first + (days[index] as number);
        if (this.timesOn(day).size > 0) return day;
      }
      if (direction > 0 ? this.#year >= LAST_YEAR : this.#year <= this.#firstYear) return undefined;
      this.#open(this.#year + direction);
    }
  }

  timesOn(day: number): Times {
    this.#openAt(day);
    const times = this.#pattern.timesAt(this.#pattern.phaseOn(day, this.#startPeriod));
    return (times.size > 0 && this.#plan.times?.get(day - this.#first)) || times;
  }

  /** How many of its wall times lie after `after`, up to and including `upTo`. */
  count(after: number, upTo: number): number {
    let total = this.#earlierInYear(upTo) - this.#earlierInYear(after);
    for (let year = yearOf(dayOf(after)), end = yearOf(dayOf(upTo)); year < end; year++) {
      const phase = this.#pattern.phaseOn(firstDayOfYear(year), this.#startPeriod);
      const key = phase * 28 + kindOfYear(this.#pattern.rule, year);
      total += this.#pattern.yearTotals.get(key, () => {
        this.#open(year);
        return this.#onDaysBefore(this.#end);
      });
    }
    return total;
  }

  #earlierInYear(wall: number): number {
    const day = dayOf(wall);
    this.#openAt(day);
    const planned = this.#plan.days.includes(day - this.#first);
    return this.#onDaysBefore(day) + (planned ? this.timesOn(day).countUpTo(secondOfDay(wall)) : 0);
  }

  #onDaysBefore(limit: number): number {
    const { days, times } = this.#plan;
    const planned = countUpTo(days, limit - this.#first - 1);
    if (this.#pattern.rule.interval === 1 && !times) return planned * this.#pattern.timesAt(0).size;
    let total = 0;
    for (let index = 0; index < planned; index++) {
      total += this.timesOn(this.#first + (days[index] as number)).size;
    }
    return total;
  }

  #openAt(day: number): void {
    if (day < this.#first || day >= this.#end) this.#open(yearOf(day));
  }

  #open(year: number): void {
    this.#plan = this.#pattern.plan(year);
    this.#year = year;
    this.#first = firstDayOfYear(year);
    this.#end = firstDayOfYear(year + 1);
  }
}
