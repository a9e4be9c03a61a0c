import { Cache } from './cache.js';
import { dayOf, mod, monthOf, range, sortedSet, weekdayOf, yearOf } from './civil.js';
import { DAY_CODES, PERIOD_SECONDS, type Rule } from './rule.js';
import { plannerFor, type YearPlan } from './rule-years.js';
import { DAY_SECONDS } from './time-of-day.js';
import { NO_TIMES, TimeGrid, TimeList, type Times } from './times.js';
import { secondOfDay } from './wall.js';

/** What a rule fires on wherever it starts, and so can be shared between jobs. */
export class Pattern {
  /** Slots in a whole year, by the year's kind and phase. */
  readonly yearTotals = new Cache<number, number>(1024);
  readonly rule: Rule;
  readonly plan: (year: number) => YearPlan;
  /** False where BYSETPOS asks for more times than a period has. */
  readonly hasTimes: boolean;
  readonly #periodSeconds: number | undefined;
  readonly #weekStart: number;
  readonly #grid: TimeGrid;
  readonly #picks: readonly number[];
  readonly #gridIsAll: boolean;
  readonly #timesByPhase = new Cache<number, Times>(1024);

  constructor(rule: Rule) {
    const { byHour = range(0, 23), byMinute = range(0, 59), bySecond = range(0, 59) } = rule;
    const length = PERIOD_SECONDS[rule.freq];
    this.rule = rule;
    this.plan = plannerFor(rule);
    this.#periodSeconds = length;
    this.#weekStart = DAY_CODES.indexOf(rule.wkst ?? 'MO');
    this.#grid = new TimeGrid(byHour, byMinute, bySecond);
    this.#gridIsAll = !length || (!rule.bySetPos && (rule.interval === 1 || rule.freq === 'DAILY'));
    this.#picks = length && !this.#gridIsAll ? picks(this.#grid, length, rule.bySetPos) : [];
    this.hasTimes = this.#gridIsAll || this.#picks.length > 0;
  }

  /** The number of the second, minute, hour, day, week, month or year that holds a wall time. */
  periodAt(wall: number): number {
    const periodsIntoDay = Math.floor(secondOfDay(wall) / (this.#periodSeconds ?? DAY_SECONDS));
    return this.#periodOn(dayOf(wall)) + periodsIntoDay;
  }

  /** How many periods after a day's first one the interval next comes round. */
  phaseOn(day: number, startPeriod: number): number {
    const { interval } = this.rule;
    return interval === 1 ? 0 : mod(startPeriod - this.#periodOn(day), interval);
  }

  timesAt(phase: number): Times {
    if (phase * (this.#periodSeconds ?? DAY_SECONDS) >= DAY_SECONDS) return NO_TIMES;
    return this.#gridIsAll ? this.#grid : this.#timesByPhase.get(phase, this.#listTimes);
  }

  readonly #listTimes = (phase: number): Times => {
    const length = this.#periodSeconds ?? DAY_SECONDS;
    const seconds: number[] = [];
    for (let from = phase * length; from < DAY_SECONDS; from += this.rule.interval * length) {
      const earlier = from === 0 ? 0 : this.#grid.countUpTo(from - 1);
      if (this.#grid.countUpTo(from + length - 1) === earlier) continue;
      for (const pick of this.#picks) seconds.push(this.#grid.at(earlier + pick));
    }
    return new TimeList(seconds);
  };

  #periodOn(day: number): number {
    if (this.#periodSeconds) return day * (DAY_SECONDS / this.#periodSeconds);
    if (this.rule.freq === 'MONTHLY') return monthOf(day);
    const weekBegan = day - mod(weekdayOf(day) - this.#weekStart, 7);
    if (this.rule.freq === 'WEEKLY') return Math.floor(weekBegan / 7);
    // A numbered week belongs to the year that has four of its days.
    return yearOf(this.rule.byWeekNo ? weekBegan + 3 : day);
  }
}

/** Which of a period's times are kept. Every period that has any has equally many. */
function picks(grid: Times, length: number, bySetPos?: number[]): number[] {
  const size = grid.countUpTo(grid.at(0) - (grid.at(0) % length) + length - 1);
  if (!bySetPos) return range(0, size - 1);
  const indexes = bySetPos.map((position) => (position > 0 ? position - 1 : size + position));
  return sortedSet(indexes).filter((index) => index >= 0 && index < size);
}

const patterns = new Cache<string, Pattern>(64);

export function patternOf(rule: Rule): Pattern {
  return patterns.get(JSON.stringify(rule), () => new Pattern(rule));
}
