import { type CountableSchedule, resolveBounds, withinBounds } from './bounds.js';
import { DAY, dayOf, SECOND, WEEKDAYS, weekdayOf } from './civil.js';
import { parseDuration } from './duration.js';
import { invalid, show } from './error.js';
import { DAY_SECONDS, formatWindow, parseWindow, type Window } from './time-of-day.js';
import type { IntervalSpec, Schedule } from './types.js';
import type { Zone } from './zone.js';

/** The slots `origin + k * every` that lie from `from` to `to`, inclusive. */
function segment(origin: number, every: number, from: number, to: number): CountableSchedule {
  const floor = (time: number) => origin + Math.floor((time - origin) / every) * every;
  const count = (first: number, last: number) =>
    Math.max(0, (floor(Math.min(last, to)) - floor(Math.max(first, from) - 1)) / every);
  return {
    next(after) {
      const slot = floor(Math.max(after, from - 1)) + every;
      return slot <= to ? slot : undefined;
    },
    last(upTo) {
      const slot = floor(Math.min(upTo, to));
      return slot >= from ? slot : undefined;
    },
    count,
    countAtMost: count,
  };
}

export function compileInterval(spec: IntervalSpec, zone: Zone, anchor: number): Schedule {
  const every = parseDuration(spec.every, 'every');
  const bounds = resolveBounds(spec, zone, anchor);
  const start = bounds.start.instant;
  const weekdays = WEEKDAYS.map((name) => spec.weekdays?.includes(name) ?? true);
  const windows = spec.windows?.map(parseWindow);
  if (windows) checkWindows(windows, weekdays, spec);

  function segmentsOn(day: number): CountableSchedule[] {
    if (!weekdays[weekdayOf(day)]) return [];
    const at = (second: number) => zone.toInstant(day * DAY + second * SECOND);
    if (!windows) return [segment(start, every, at(0), at(DAY_SECONDS) - 1)];
    return windows.map(({ open, close }) => segment(at(open), every, at(open) + 1, at(close)));
  }

  const plain = segment(start, every, start, Infinity);
  const slots = windows || spec.weekdays ? dayByDay(segmentsOn, start, every, zone) : plain;
  return withinBounds(slots, bounds, () => {
    const advice = `the schedule never fires, as no slot every ${spec.every} falls on those days.`;
    return invalid('weekdays', spec.weekdays?.join(), advice);
  });
}

/** Whole weeks never reach another weekday, so the search for a slot has to stop somewhere. */
const SEARCH_DAYS = 36_600;

function dayByDay(
  segmentsOn: (day: number) => CountableSchedule[],
  start: number,
  every: number,
  zone: Zone,
): CountableSchedule {
  const dayAt = (instant: number) => dayOf(zone.reached(instant));
  // A window can run on past midnight, and past two where the zone skipped a day.
  const earliestDay = (instant: number) => dayAt(instant) - 2;
  return {
    next(after) {
      for (let day = earliestDay(after), end = day + SEARCH_DAYS; day < end; day++) {
        for (const part of segmentsOn(day)) {
          const slot = part.next(after);
          if (slot !== undefined) return slot;
        }
      }
      return undefined;
    },
    last(upTo) {
      for (let day = dayAt(upTo), end = earliestDay(start); day >= end; day--) {
        for (const part of segmentsOn(day).reverse()) {
          const slot = part.last(upTo);
          if (slot !== undefined) return slot;
        }
      }
      return undefined;
    },
    count(from, to) {
      let total = 0;
      for (let day = earliestDay(from), end = dayAt(to); day <= end; day++) {
        for (const part of segmentsOn(day)) total += part.count(from, to);
      }
      return total;
    },
    countAtMost: (from, to) => Math.floor((to - from) / every) + 1,
  };
}

function checkWindows(windows: Window[], weekdays: boolean[], spec: IntervalSpec): void {
  const daysAdjoin = weekdays.some((on, day) => on && weekdays[(day + 1) % 7]);
  windows.forEach((window, index) => {
    const following = windows[(index + 1) % windows.length] as Window;
    const isLast = index === windows.length - 1;
    if (isLast && !daysAdjoin) return;
    if (window.close <= following.open + (isLast ? DAY_SECONDS : 0)) return;
    const advice = `it overlaps ${show(formatWindow(following))}. Join them, or shorten one.`;
    throw invalid('windows', formatWindow(window), advice);
  });
  const every = parseDuration(spec.every, 'every');
  if (windows.every(({ open, close }) => (close - open) * SECOND < every)) {
    throw invalid('every', spec.every, 'the schedule never fires, as all its windows are shorter.');
  }
}
