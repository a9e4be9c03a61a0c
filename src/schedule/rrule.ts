import { resolveBounds, withinBounds } from './bounds.js';
import { invalid } from './error.js';
import { recurrence } from './recurrence.js';
import { parseRrule } from './rrule-text.js';
import type { RruleSpec, Schedule } from './types.js';
import { type Zone, zoneNamed } from './zone.js';

export function compileRrule(spec: RruleSpec, jobZone: Zone, anchor: number): Schedule {
  const { rule, bounds: written, timezone } = parseRrule(spec);
  const zone = timezone ? zoneNamed(timezone) : jobZone;
  const bounds = resolveBounds(written, zone, anchor);
  return withinBounds(recurrence(rule, bounds, zone), bounds, () =>
    invalid('rrule', spec.rrule, 'it never fires, as no time from its start fits all its parts.'),
  );
}
