import { compileSchedule } from '../../src/schedule/compile.ts';

export const iso = (instant) =>
  instant === undefined ? undefined : new Date(instant).toISOString();

/** Up to `count` slots after `from`, which is also when the job was first seen. */
export function slots(spec, timezone, from, count) {
  let time = Date.parse(from);
  const schedule = compileSchedule(spec, timezone, time);
  const found = [];
  while (found.length < count) {
    time = schedule.next(time);
    if (time === undefined) break;
    found.push(iso(time));
  }
  return found;
}
