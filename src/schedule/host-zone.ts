import { Cache } from './cache.js';
import { MINUTE } from './civil.js';
import { show } from './error.js';
import { zoneOfSetting } from './tz-setting.js';
import { fixedZoneName, type Zone, zoneNamed } from './zone.js';

const hostZones = new Cache<string | undefined, string>(1);

/**
 * The zone that `TZ` means, or else the one in which `Date` shows this process's time, under a name
 * that means the same to any other process. Where Node has no true name for it, it keeps a fixed offset.
 */
export function hostZone(): string {
  return hostZones.get(process.env.TZ, (setting) => {
    const named = setting && zoneOfSetting(setting);
    if (named) return named;
    // The usual servers are told apart without the cost of a date format.
    if (new Date().toString().endsWith('(Coordinated Universal Time)')) return 'UTC';
    const zone = matchingZone(new Intl.DateTimeFormat().resolvedOptions().timeZone);
    return zone?.name ?? fixedZoneName(-new Date().getTimezoneOffset());
  });
}

/** Says so if `TZ` means no zone that the jobs could go by. */
export function hostZoneWarning(): string | null {
  const setting = process.env.TZ;
  if (!setting || setting === ':' || zoneOfSetting(setting)) return null;
  return (
    `TZ is ${show(setting)}, which matches no known zone. Schedules go by this process's clock, which is in ` +
    `${hostZone()}. Set TZ, or the option "timezone", to an IANA name such as "Europe/Berlin".`
  );
}

/** The zone of that name, if there is one and `Date` agrees with it in winter and in summer. */
function matchingZone(name: string): Zone | null {
  try {
    const zone = zoneNamed(name);
    const agrees = (date: Date) =>
      zone.toWall(date.getTime()) === date.getTime() - date.getTimezoneOffset() * MINUTE;
    return midseasons().every(agrees) ? zone : null;
  } catch {
    return null;
  }
}

function midseasons(): Date[] {
  return [0, 6].map((month) => new Date(Date.UTC(new Date().getUTCFullYear(), month, 15)));
}
