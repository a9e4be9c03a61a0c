import { Cache } from './cache.js';
import { dayOf, mod, monthOf, range, sortedSet, weekdayOf, yearOf } from './civil.js';
import { DAY_CODES, PERIOD_SECONDS, type Rule } from './rule.js';
import { kindOfYear, planYear, type YearPlan } from './rule-years.js';
import { DAY_SECONDS } from './time-of-day.js';
import { NO_TIMES, TimeGrid, TimeList, type Times } from './times.js';
import { secondOfDay } from './wall.js';

/** What a rule fires on wherever it starts, and so can be shared between jobs. */
export class Pattern {
  /** Slots in a whole year, by the year's kind and phase. */
  readonly yearTotals = new Cache<number, number>(1024);
  readonly rule: Rule;
  readonly #plans: YearPlan[] = [];
  readonly #periodSeconds: number | undefined;
  readonly #weekStart: number;
  readonly #timesByPhase: ReadonlyMap<number, Times>;

  constructor(rule: Rule) {
    this.rule = rule;
    this.#periodSeconds = PERIOD_SECONDS[rule.freq];
    this.#weekStart = DAY_CODES.indexOf(rule.wkst ?? 'MO');
    this.#timesByPhase = timesByPhase(rule);
  }

  get hasTimes(): boolean {
    return this.#timesByPhase.size > 0;
  }

  plan(year: number): YearPlan {
    const kind = kindOfYear(this.rule, year);
    this.#plans[kind] ??= planYear(this.rule, kind);
    return this.#plans[kind];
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
    return this.#timesByPhase.get(phase) ?? NO_TIMES;
  }

  #periodOn(day: number): number {
    if (this.#periodSeconds) return day * (DAY_SECONDS / this.#periodSeconds);
    if (this.rule.freq === 'MONTHLY') return monthOf(day);
    const weekBegan = day - mod(weekdayOf(day) - this.#weekStart, 7);
    if (this.rule.freq === 'WEEKLY') return Math.floor(weekBegan / 7);
    // A numbered week belongs to the year that has four of its days.
    return yearOf(this.rule.byWeekNo ? weekBegan + 3 : day);
  }
}

function timesByPhase(rule: Rule): Map<number, Times> {
  const { byHour = range(0, 23), byMinute = range(0, 59), bySecond = range(0, 59) } = rule;
  const grid = new TimeGrid(byHour, byMinute, bySecond);
  const length = PERIOD_SECONDS[rule.freq];
  const wholeDay = rule.interval === 1 || length === DAY_SECONDS;
  if (!length || (wholeDay && !rule.bySetPos)) return new Map([[0, grid]]);

  // Every period that has any times has equally many, and BYSETPOS picks among those.
  const size = grid.countUpTo(grid.at(0) - (grid.at(0) % length) + length - 1);
  const positions = rule.bySetPos?.map((position) =>
    position > 0 ? position - 1 : size + position,
  );
  const picks = sortedSet(positions ?? range(0, size - 1)).filter((at) => at >= 0 && at < size);
  const lists = new Map<number, number[]>();
  for (let index = 0; picks.length > 0 && index < grid.size; index += size) {
    const phase = Math.floor(grid.at(index) / length) % rule.interval;
    const list = lists.get(phase) ?? [];
    for (const pick of picks) list.push(grid.at(index + pick));
    lists.set(phase, list);
  }
  return new Map([...lists].map(([phase, list]) => [phase, new TimeList(list)]));
}

const patterns = new Cache<string, Pattern>(256);

export function patternOf(rule: Rule): Pattern {
  return patterns.get(JSON.stringify(rule), () => new Pattern(rule));
}
