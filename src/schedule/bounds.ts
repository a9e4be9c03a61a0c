import { LATEST } from './civil.js';
import { invalid, type ScheduleError, show } from './error.js';
import { locate, locateEnd, type Point, pointAt } from './moment.js';
import type { Bounds, Schedule } from './types.js';
import { clamp } from './wall.js';
import type { Zone } from './zone.js';

/** A schedule before its bounds are applied. Ranges are of instants, and inclusive. */
export interface Series extends Schedule {
  count(from: number, to: number): number;
  /** Never less than `count`, and cheap over many years. */
  countAtMost(from: number, to: number): number;
}

export interface Limits {
  readonly start: Point;
  readonly startIsGiven: boolean;
  readonly end: number;
  readonly written: Bounds;
}

/** Takes bounds that `parseScheduleSpec` has tidied. */
export function readLimits(written: Bounds, zone: Zone, anchor: number): Limits {
  const startIsGiven = written.start !== undefined;
  const start = startIsGiven ? locate(String(written.start), zone) : pointAt(clamp(anchor), zone);
  const end = written.end === undefined ? LATEST : locateEnd(String(written.end), zone);
  if (startIsGiven && end < start.instant) {
    throw invalid('end', written.end, `it is before the start, ${show(written.start)}.`);
  }
  return { start, startIsGiven, end, written };
}

export function bound(series: Series, limits: Limits, neverFires: () => ScheduleError): Schedule {
  const { end, written } = limits;
  const start = limits.start.instant;
  const first = series.next(start - 1);
  if (first === undefined) throw neverFires();
  if (limits.startIsGiven && first > end) {
    const slot = new Date(first).toISOString();
    throw invalid('end', written.end, `the schedule never fires, as its first slot is ${slot}.`);
  }
  const withinCount = written.count ? countLimit(series, first, written.count) : undefined;

  return {
    next(after) {
      if (after >= end) return undefined;
      const slot = after < first ? first : series.next(clamp(after));
      if (slot === undefined || slot > end) return undefined;
      return withinCount && withinCount(slot) < slot ? undefined : slot;
    },
    last(upTo) {
      const time = Math.min(Math.floor(upTo), end);
      return time >= first ? series.last(withinCount ? withinCount(time) : time) : undefined;
    },
  };
}

/** About a year, and a power of two so that halving it ends at one millisecond. */
const STRIDE = 2 ** 35;

/**
 * Gives the latest instant, up to the one asked about, by which at most `count` slots have come.
 * It counts only as far as it is asked, and not at all while the estimate leaves slots to spare.
 */
function countLimit(series: Series, first: number, count: number): (time: number) => number {
  let safe = first;
  let counted = first - 1;
  let left = count;
  let stride = STRIDE;
  return (time) => {
    if (time <= safe) return time;
    for (let ahead = STRIDE; stride >= 1 && ahead >= 1; ahead /= 2 ** 7) {
      if (series.countAtMost(first, time + ahead - 1) > count) continue;
      safe = time + ahead - 1;
      return time;
    }
    while (counted < time && stride >= 1) {
      const slots = series.count(counted + 1, counted + stride);
      if (slots > left) {
        stride /= 2;
      } else {
        left -= slots;
        counted += stride;
      }
    }
    safe = Math.max(safe, counted);
    return Math.min(time, counted);
  };
}
