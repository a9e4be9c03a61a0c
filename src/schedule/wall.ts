// Steps through days and times of day, and lays the result on a zone's clock.
import { countUpTo, DAY, dayOf, EARLIEST, LATEST, SECOND } from './civil.js';
import type { Times } from './time-of-day.js';
import type { Schedule } from './types.js';
import type { Zone } from './zone.js';

/** The days on which a schedule fires, and its times on each. */
export interface Days {
  /** The first such day at or after `day`, or with a direction of -1 the last at or before it. */
  seek(day: number, direction: 1 | -1): number | undefined;
  /** Never empty for a day that `seek` gave. */
  timesOn(day: number): Times;
}

/** Brings an instant within the years that schedules cover. */
export const clamp = (time: number): number =>
  time > EARLIEST ? Math.min(Math.floor(time), LATEST) : EARLIEST;

/** The first wall time after `wall`, or with a direction of -1 the last at or before it. */
function step(days: Days, wall: number, direction: 1 | -1): number | undefined {
  for (let day = days.seek(dayOf(wall), direction); day !== undefined; ) {
    const times = days.timesOn(day);
    const passed = countUpTo(times, (wall - day * DAY) / SECOND);
    const time = times[direction > 0 ? passed : passed - 1];
    if (time !== undefined) return day * DAY + time * SECOND;
    day = days.seek(day + direction, direction);
  }
  return undefined;
}

const nextWall = (days: Days, after: number) => step(days, after, 1);
const lastWall = (days: Days, upTo: number) => step(days, upTo, -1);

/** Each wall time fires once, even if the clock skips or repeats it. */
export function atFixedTimes(days: Days, zone: Zone): Schedule {
  const instant = (wall?: number) => (wall === undefined ? undefined : zone.toInstant(wall));
  return {
    next: (after) => instant(nextWall(days, zone.reached(clamp(after)))),
    last: (upTo) => instant(lastWall(days, zone.reached(clamp(upTo)))),
  };
}

// An expression can name only times that its zone skips, year after year.
const MAX_GAPS = 400;

/** Fires whenever the clock shows a matching time: never in a gap, and twice in a repeat. */
export function onRealClock(days: Days, zone: Zone): Schedule {
  function next(time: number): number | undefined {
    let from = clamp(time);
    const here = zone.near(from);
    let wall = nextWall(days, zone.toWall(from));
    if (from < here.change && wall !== undefined && wall - here.before >= here.change) {
      from = here.change - 1;
      wall = nextWall(days, from + here.after);
    }
    for (let gaps = 0; wall !== undefined && gaps < MAX_GAPS; gaps++) {
      const { before, change, after } = zone.near(wall);
      if (wall - before < change && wall - before > from) return wall - before;
      if (wall - after >= change) return wall - after;
      wall = nextWall(days, change - 1 + after);
    }
    return undefined;
  }

  function last(time: number): number | undefined {
    let upTo = clamp(time);
    const here = zone.near(upTo);
    let wall = lastWall(days, zone.toWall(upTo));
    if (upTo >= here.change && wall !== undefined && wall - here.after < here.change) {
      upTo = here.change - 1;
      wall = lastWall(days, upTo + here.before);
    }
    for (let gaps = 0; wall !== undefined && gaps < MAX_GAPS; gaps++) {
      const { before, change, after } = zone.near(wall);
      if (wall - after >= change && wall - after <= upTo) return wall - after;
      if (wall - before < change) return wall - before;
      wall = lastWall(days, change - 1 + before);
    }
    return undefined;
  }

  return { next, last };
}
