import { countUpTo } from './civil.js';

/** An ordered set of times of day, in seconds from midnight. */
export interface Times {
  readonly size: number;
  at(index: number): number;
  /** How many are at or before `second`. */
  countUpTo(second: number): number;
}

export class TimeList implements Times {
  readonly size: number;
  readonly #seconds: readonly number[];

  constructor(sortedSeconds: readonly number[]) {
    this.size = sortedSeconds.length;
    this.#seconds = sortedSeconds;
  }

  at(index: number): number {
    return this.#seconds[index] as number;
  }

  countUpTo(second: number): number {
    return countUpTo(this.#seconds, second);
  }
}

export const NO_TIMES: Times = new TimeList([]);

/** Every combination of sorted hours, minutes and seconds, without listing up to 86,400 of them. */
export class TimeGrid implements Times {
  readonly size: number;
  readonly #hours: readonly number[];
  readonly #minutes: readonly number[];
  readonly #seconds: readonly number[];

  constructor(hours: readonly number[], minutes: readonly number[], seconds: readonly number[]) {
    this.size = hours.length * minutes.length * seconds.length;
    this.#hours = hours;
    this.#minutes = minutes;
    this.#seconds = seconds;
  }

  at(index: number): number {
    const minuteIndex = (index / this.#seconds.length) | 0;
    const hour = this.#hours[(minuteIndex / this.#minutes.length) | 0] as number;
    const minute = this.#minutes[minuteIndex % this.#minutes.length] as number;
    return hour * 3600 + minute * 60 + (this.#seconds[index % this.#seconds.length] as number);
  }

  countUpTo(second: number): number {
    const hour = (second / 3600) | 0;
    const minute = ((second / 60) | 0) % 60;
    const hours = countUpTo(this.#hours, hour - 1);
    let minutes = hours * this.#minutes.length;
    if (this.#hours[hours] !== hour) return minutes * this.#seconds.length;
    const inHour = countUpTo(this.#minutes, minute - 1);
    minutes += inHour;
    const inMinute = this.#minutes[inHour] === minute ? countUpTo(this.#seconds, second % 60) : 0;
    return minutes * this.#seconds.length + inMinute;
  }
}
