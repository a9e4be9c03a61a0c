// Reads the variable TZ as the system does. Node itself ignores most POSIX rules, and takes no
// daylight saving from a path.
import { readFileSync, realpathSync } from 'node:fs';
import { checkZone, fixedZoneName } from './zone.js';

/** Such as `JST-9` or `CET-1CEST,M3.5.0,M10.5.0/3`. Its offset counts westward. */
const POSIX_RULE =
  /^(?:[a-z]{3,}|<[^>]+>)([+-]?)([01]?\d|2[0-3])(?::([0-5]\d))?(?::00)?((?:[a-z]{3,}|<[^>]+>).*)?$/i;

/** A zone for each rule with daylight saving that is in use, by its offset and its two changes. */
const ZONES_OF_RULES: Record<string, string> = {
  'UTC-10:00,M3.2.0,M11.1.0': 'America/Adak',
  'UTC-09:00,M3.2.0,M11.1.0': 'America/Anchorage',
  'UTC-08:00,M3.2.0,M11.1.0': 'America/Los_Angeles',
  'UTC-07:00,M3.2.0,M11.1.0': 'America/Denver',
  'UTC-06:00,M3.2.0,M11.1.0': 'America/Chicago',
  'UTC-05:00,M3.2.0,M11.1.0': 'America/New_York',
  'UTC-05:00,M3.2.0/0,M11.1.0/1': 'America/Havana',
  'UTC-04:00,M3.2.0,M11.1.0': 'America/Halifax',
  'UTC-04:00,M9.1.6/24,M4.1.6/24': 'America/Santiago',
  'UTC-03:30,M3.2.0,M11.1.0': 'America/St_Johns',
  'UTC-01:00,M3.5.0/0,M10.5.0/1': 'Atlantic/Azores',
  'UTC,M3.5.0/1,M10.5.0': 'Europe/London',
  'UTC+01:00,M3.5.0,M10.5.0/3': 'Europe/Berlin',
  'UTC+02:00,M3.5.0/3,M10.5.0/4': 'Europe/Athens',
  'UTC+02:00,M3.5.0/0,M10.5.0/0': 'Asia/Beirut',
  'UTC+02:00,M3.4.4/26,M10.5.0': 'Asia/Jerusalem',
  'UTC+02:00,M4.5.5/0,M10.5.4/24': 'Africa/Cairo',
  'UTC+09:30,M10.1.0,M4.1.0/3': 'Australia/Adelaide',
  'UTC+10:00,M10.1.0,M4.1.0/3': 'Australia/Sydney',
  'UTC+12:00,M9.5.0,M4.1.0/3': 'Pacific/Auckland',
};

/** The zone that a value of TZ means, if it is one that any process can name. */
export function zoneOfSetting(setting: string): string | undefined {
  const text = setting.replace(/^:/, '');
  return text.startsWith('/') ? zoneOfFile(text) : (zoneOfRule(text) ?? zoneOfName(text));
}

function zoneOfName(name: string): string | undefined {
  try {
    return checkZone(name.replace(/^(posix|right)\//, ''));
  } catch {
    return undefined;
  }
}

function zoneOfRule(rule: string): string | undefined {
  const [, sign, hours, minutes = 0, daylightSaving] = POSIX_RULE.exec(rule) ?? [];
  if (hours === undefined) return undefined;
  const standard = fixedZoneName((sign === '-' ? 1 : -1) * (Number(hours) * 60 + Number(minutes)));
  if (!daylightSaving) return standard;
  // A change is at 02:00 unless the rule says otherwise.
  const changes = daylightSaving.replace(/^([a-z]+|<[^>]+>)|:00|\/0?2(:00)*(?=,|$)/gi, '');
  return ZONES_OF_RULES[standard + changes.replace(/\/0(?=\d)/g, '/')];
}

/** A zone file does not hold its name. A copy is known by its last line, the rule for the years to come. */
function zoneOfFile(path: string): string | undefined {
  try {
    const name = /\/zoneinfo[^/]*\/(.+)/.exec(realpathSync(path))?.[1] ?? '';
    return (
      zoneOfName(name) ??
      zoneOfRule(/^TZif.*\n(.+)\n$/s.exec(readFileSync(path, 'latin1'))?.[1] ?? '')
    );
  } catch {
    return undefined;
  }
}
