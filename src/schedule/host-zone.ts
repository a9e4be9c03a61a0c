import { readFileSync } from 'node:fs';
import { Cache } from './cache.js';
import { MINUTE } from './civil.js';
import { show } from './error.js';
import { fixedZoneName, isListed, type Zone, zoneNamed } from './zone.js';

/** Such as `JST-9` or `CET-1CEST,M3.5.0,M10.5.0/3`. Its offset counts westward, as `Date`'s does. */
const POSIX_RULE = /^(?:[a-z]{3,}|<[^>]+>)([+-]?)(\d+)(?::(\d+))?(?::\d+)?(.*)$/i;

const hostZones = new Cache<string | undefined, string>(1);

/**
 * The zone in which `Date` shows this process's time, under a name that means the same to any
 * other process. Where Node has no true name for it, it keeps a fixed offset.
 */
export function hostZone(): string {
  return hostZones.get(process.env.TZ, (setting) => {
    // The usual servers are told apart without the cost of a date format.
    if (new Date().toString().endsWith('(Coordinated Universal Time)')) return 'UTC';
    if (setting && isListed(setting)) return setting;
    const zone = matchingZone(new Intl.DateTimeFormat().resolvedOptions().timeZone);
    return zone?.name ?? fixedZoneName(-new Date().getTimezoneOffset());
  });
}

/** Says so if `TZ` asks for another time than the one that Node, and so the jobs, go by. */
export function hostZoneWarning(): string | null {
  const setting = process.env.TZ;
  if (!setting || setting === hostZone()) return null;
  const cause = whyIgnored(setting.replace(/^:?(posix\/|right\/)?/, ''));
  if (cause === null) return null;
  return (
    `TZ is ${show(setting)}, but ${cause}. Schedules go by this process's clock, which is in ` +
    `${hostZone()}. Set TZ, or the option "timezone", to an IANA name such as "Europe/Berlin".`
  );
}

function whyIgnored(setting: string): string | null {
  const isPath = setting.startsWith('/');
  if (setting === '' || (!isPath && matchingZone(setting))) return null;
  const rule = POSIX_RULE.exec(isPath ? ruleInFile(setting) : setting);
  if (!rule) return isPath ? 'that is no readable zone file' : 'Node knows no zone of that name';

  const [, sign, hours, minutes = 0, daylightSaving] = rule;
  const standard = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  const offsets = midseasons().map((date) => date.getTimezoneOffset());
  const shifts = offsets[0] !== offsets[1];
  if (Math.max(...offsets) === standard && shifts === Boolean(daylightSaving)) return null;
  if (!daylightSaving) return 'Node does not read an offset in that form';
  return `Node takes no daylight saving from a ${isPath ? 'path' : 'POSIX rule'}`;
}

/** The last line of a zone file is the POSIX rule for the years to come. */
function ruleInFile(path: string): string {
  try {
    return /^TZif.*\n(.+)\n$/s.exec(readFileSync(path, 'latin1'))?.[1] ?? '';
  } catch {
    return '';
  }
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
