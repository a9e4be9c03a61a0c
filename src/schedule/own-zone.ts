import { splitZone } from './cron-text.js';
import { parseRrule } from './rrule.js';
import type { ScheduleSpec } from './types.js';
import { checkZone } from './zone.js';

/** The zone that a valid schedule names by `CRON_TZ=` or its DTSTART. It overrules the job's. */
export function ownZone(spec: ScheduleSpec): string | undefined {
  let written: string | undefined;
  if (typeof spec === 'string') written = splitZone(spec).zone;
  else if ('rrule' in spec) written = parseRrule(spec).timezone;
  try {
    return written && checkZone(written);
  } catch {
    // Another host has stored a zone that this one does not know, which the job reports itself.
    return undefined;
  }
}
