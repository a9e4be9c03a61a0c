import { formatDuration } from '../tools.js';
import { type Html, html } from './html.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

/** A formatter takes milliseconds to make. */
const formats = new Map<string, Intl.DateTimeFormat>();

/** The wall time in a zone, as `2027-02-14T18:30:00`. */
export function wallTime(at: Date | number, timeZone: string): string {
  let format = formats.get(timeZone);
  if (!format) {
    if (formats.size > 50) formats.clear();
    format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    formats.set(timeZone, format);
  }
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(at)) ?? [];
  const offset = (Number(hours) * HOUR + Number(minutes) * MINUTE) * (sign === '-' ? -1 : 1);
  return new Date(Number(at) + offset).toISOString().slice(0, -5);
}

/** A length of time in at most two units. */
export function roughly(ms: number): string {
  const steps: [from: number, unit: number][] = [
    [10 * DAY, DAY],
    [DAY, HOUR],
    [10 * MINUTE, MINUTE],
    [1000, 1000],
  ];
  const unit = steps.find(([from]) => ms >= from)?.[1] ?? 1;
  return ms < 1 ? '0ms' : spaced(Math.round(ms / unit) * unit);
}

/** An exact duration, such as `1h 30m`. */
export const spaced = (ms: number) => formatDuration(ms).replace(/(?<=[a-z])(?=\d)/g, ' ');

export const count = (number: number, noun = '') =>
  `${number.toLocaleString('en')}${noun && ` ${noun}${number === 1 ? '' : 's'}`}`;

/** Shows instants in one zone, as seen from one moment. */
export class Clock {
  readonly now: number;
  private readonly year: string;

  constructor(
    now: Date,
    readonly zone: string,
  ) {
    this.now = now.getTime();
    this.year = wallTime(now, zone).slice(0, 4);
  }

  /** Such as `Mon 5 Jan, 14:30`, with the year and the seconds only if they say something. */
  text(at: Date | number): string {
    const wall = wallTime(at, this.zone);
    const date = new Date(`${wall}Z`);
    const year = wall.startsWith(this.year) ? '' : ` ${date.getUTCFullYear()}`;
    const time = wall.slice(-8).replace(/:00$/, '');
    return `${WEEKDAYS[date.getUTCDay()]} ${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}${year}, ${time}`;
  }

  distance(at: Date): string {
    const ms = Math.abs(at.getTime() - this.now);
    if (ms < 1000) return 'just now';
    const length = roughly(ms < MINUTE ? ms : Math.round(ms / MINUTE) * MINUTE);
    return at.getTime() > this.now ? `in ${length}` : `${length} ago`;
  }

  time(at: Date): Html {
    return html`<time datetime="${at.toISOString()}">${this.text(at)}</time>`;
  }

  /** The distance, with the time below it. */
  both(at: Date): Html {
    return html`${this.distance(at)}<small>${this.time(at)}</small>`;
  }
}
