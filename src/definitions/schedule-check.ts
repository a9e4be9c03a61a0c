import type { Job } from '../model/job.js';
import { messageOf } from '../model/problem.js';
import { compileSchedule } from '../schedule/compile.js';
import { checkZone } from '../schedule/zone.js';
import { FieldError, fieldOf } from './fields.js';

/** Compiles each distinct schedule once, however many jobs have it. */
export function scheduleChecker(siteZone: string, now: number): (job: Job) => void {
  const good = new Set<string>();
  return ({ settings: { schedule, timezone } }) => {
    const zone = timezone ?? siteZone;
    const key = JSON.stringify([schedule, zone]);
    if (good.has(key)) return;
    let field = 'timezone';
    try {
      checkZone(zone);
      field = 'schedule';
      compileSchedule(schedule, zone, now);
    } catch (error) {
      throw new FieldError(fieldOf(error) ?? field, messageOf(error));
    }
    good.add(key);
  };
}
