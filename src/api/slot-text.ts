import type { JobEntry } from '../engine/jobs/entry.js';
import { ownZone } from '../schedule/own-zone.js';
import { zoneNamed } from '../schedule/zone.js';

/** Such as `2027-02-01T00:00:00 (Europe/Berlin)`. In UTC, that slot would seem to be January's. */
export function slotText(at: number, { settings, record, fault }: JobEntry): string {
  // The fault may be that this host does not know the job's zone.
  const jobZone =
    ownZone(settings.schedule) ?? settings.timezone ?? record?.setup.declared.siteZone;
  const zone = (!fault && jobZone) || 'UTC';
  const wall = new Date(zoneNamed(zone).toWall(at)).toISOString().replace(/(\.000)?Z$/, '');
  return `${wall} (${zone})`;
}
