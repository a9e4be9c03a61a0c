import { Cache } from './cache.js';
import { compileCalendar } from './calendar.js';
import { compileCron } from './cron.js';
import { compileInterval } from './interval.js';
import { locate } from './moment.js';
import { compileRrule } from './rrule.js';
import { parseScheduleSpec } from './spec.js';
import type { Schedule, ScheduleSpec } from './types.js';
import { type Zone, zoneNamed } from './zone.js';

/** Jobs with the same expression and zone share one schedule, which saves memory. */
const crons = new Cache<string, Schedule>(16_384);

/**
 * `anchor` is the `start` of a schedule that has none.
 * Throws a `ScheduleError` if the schedule is malformed or can never fire.
 */
export function compileSchedule(spec: ScheduleSpec, timezone: string, anchor: number): Schedule {
  const zone = zoneNamed(timezone);
  if (typeof spec !== 'string') return compile(spec, zone, anchor);
  return crons.get(`${zone.name} ${spec}`, () => compile(spec, zone, anchor));
}

function compile(given: ScheduleSpec, zone: Zone, anchor: number): Schedule {
  const spec = parseScheduleSpec(given);
  if (typeof spec === 'string') return compileCron(spec, zone, anchor);
  if ('at' in spec) return once(locate(String(spec.at), zone).instant);
  if ('every' in spec) return compileInterval(spec, zone, anchor);
  if ('repeat' in spec) return compileCalendar(spec, zone, anchor);
  return compileRrule(spec, zone, anchor);
}

function once(slot: number): Schedule {
  return {
    next: (after) => (slot > after ? slot : undefined),
    last: (upTo) => (slot <= upTo ? slot : undefined),
  };
}
