import { Cache } from './cache.js';
import { invalid } from './error.js';

export const DAY_SECONDS = 86_400;

/** Times of day in rising order, in seconds from midnight. */
export type Times = readonly number[];

export type TimeParts = [hours: Numbers, minutes: Numbers, seconds: Numbers];
type Numbers = readonly number[];

const combinations = new Cache<string, Times>(1024);

/** Every combination of sorted hours, minutes and seconds. Schedules share the list: it can be long. */
export function combineTimes(...[hours, minutes, seconds]: TimeParts): Times {
  return combinations.get(`${hours} ${minutes} ${seconds}`, () => {
    const starts = hours.flatMap((hour) => minutes.map((minute) => hour * 3600 + minute * 60));
    return starts.flatMap((start) => seconds.map((second) => start + second));
  });
}

/** Seconds from the midnight before it opens. `close` may lie in the next day. */
export interface Window {
  readonly open: number;
  readonly close: number;
}

function secondsOf(text: string): number {
  const [, hour, minute, second = 0] = /^(\d\d?):([0-5]\d)(?::([0-5]\d))?$/.exec(text.trim()) ?? [];
  return Number(hour) * 3600 + Number(minute) * 60 + Number(second);
}

export function parseTime(value: unknown): number {
  const seconds = typeof value === 'string' ? secondsOf(value) : Number.NaN;
  if (seconds < DAY_SECONDS) return seconds;
  throw invalid('time', value, 'use HH:MM or HH:MM:SS, from "00:00" to "23:59:59".');
}

export function formatTime(seconds: number): string {
  const text = new Date(seconds * 1000).toISOString().slice(11, 19);
  return text.endsWith(':00') ? text.slice(0, 5) : text;
}

export function parseWindow(value: unknown): Window {
  const ends = typeof value === 'string' ? value.split(/[-–]/, 3).map(secondsOf) : [];
  const [open = Number.NaN, close = Number.NaN] = ends;
  if (!(ends.length === 2 && open < DAY_SECONDS && close <= DAY_SECONDS)) {
    throw invalid('windows', value, 'write each window as HH:MM-HH:MM, such as "01:00-03:00".');
  }
  if (open === close) {
    throw invalid('windows', value, 'it closes as it opens. A whole day is "00:00-24:00".');
  }
  return { open, close: close < open ? close + DAY_SECONDS : close };
}

export function formatWindow({ open, close }: Window): string {
  return `${formatTime(open)}-${close === DAY_SECONDS ? '24:00' : formatTime(close)}`;
}
