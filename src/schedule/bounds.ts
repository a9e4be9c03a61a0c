import { LATEST } from './civil.js';
import { invalid, type ScheduleError, show } from './error.js';
import { locate, locateEnd, type ZonedTime, zonedTimeAt } from './moment.js';
import type { Bounds, Schedule } from './types.js';
import { clamp } from './wall.js';
import type { Zone } from './zone.js';

/** A schedule before its bounds are applied. Ranges are of instants, and inclusive. */
export interface CountableSchedule extends Schedule {
  count(from: number, to: number): number;
  /** Never less than `count`, and cheap over many years. */
  countAtMost(from: number, to: number): number;
}

/** A schedule's start and end as instants, beside what the user wrote. */
export interface ResolvedBounds {
  readonly start: ZonedTime;
  readonly startIsGiven: boolean;
  readonly end: number;
  readonly written: Bounds;
}

/** Takes bounds that `parseScheduleSpec` has normalized. */
export function resolveBounds(written: Bounds, zone: Zone, anchor: number): ResolvedBounds {
  const startIsGiven = written.start !== undefined;
  const start = startIsGiven
    ? locate(String(written.start), zone)
    : zonedTimeAt(clamp(anchor), zone);
  const end = written.end === undefined ? LATEST : locateEnd(String(written.end), zone);
  if (startIsGiven && end < start.instant) {
    throw invalid('end', written.end, `it is before the start, ${show(written.start)}.`);
  }
  return { start, startIsGiven, end, written };
}

/** Cuts a schedule to its start, end and count. Throws if no slot is left. */
export function withinBounds(
  schedule: CountableSchedule,
  bounds: ResolvedBounds,
  neverFires: () => ScheduleError,
): Schedule {
  const { end, written } = bounds;
  const start = bounds.start.instant;
  const first = schedule.next(start - 1);
  if (first === undefined) throw neverFires();
  if (bounds.startIsGiven && first > end) {
    const slot = new Date(first).toISOString();
    throw invalid('end', written.end, `the schedule never fires, as its first slot is ${slot}.`);
  }
  const withinCount = written.count ? countLimit(schedule, first, written.count) : undefined;

  return {
    next(after) {
      if (after >= end) return undefined;
      const slot = after < first ? first : schedule.next(clamp(after));
      if (slot === undefined || slot > end) return undefined;
      return withinCount && withinCount(slot) < slot ? undefined : slot;
    },
    last(upTo) {
      const time = Math.min(Math.floor(upTo), end);
      return time >= first ? schedule.last(withinCount ? withinCount(time) : time) : undefined;
    },
  };
}

/** About a year, and a power of two so that halving it ends at one millisecond. */
const STRIDE = 2 ** 35;

/**
 * Gives the latest instant, up to the one asked about, by which at most `count` slots have come.
 * It counts only as far as it is asked, and not at all while the estimate leaves slots to spare.
 */
function countLimit(
  schedule: CountableSchedule,
  first: number,
  count: number,
): (time: number) => number {
  let safe = first;
  let counted = first - 1;
  let left = count;
  let stride = STRIDE;
  return (time) => {
    if (time <= safe) return time;
    for (let ahead = STRIDE; stride >= 1 && ahead >= 1; ahead /= 2 ** 7) {
      if (schedule.countAtMost(first, time + ahead - 1) > count) continue;
      safe = time + ahead - 1;
      return time;
    }
    while (counted < time && stride >= 1) {
      const slots = schedule.count(counted + 1, counted + stride);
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
