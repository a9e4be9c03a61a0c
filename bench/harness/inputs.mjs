import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, seed } from './settings.mjs';

export const ZONE = 'Europe/Berlin';
export const MINUTE = 60_000;
export const DAY = 1440 * MINUTE;
export const YEAR = 365 * DAY;

let state = createHash('sha256').update(seed).digest().readUInt32LE();

/** From `low` to `high`, both included. Every process draws the same series from the seed. */
export function between(low, high) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return low + Math.floor((state / 2 ** 32) * (high - low + 1));
}

export const list = (length, make) => Array.from({ length }, (_, index) => make(index));

export const payload = () => ({ user: between(1e5, 1e6 - 1) });

/** A whole minute of 2027. */
export const someMinute = () => Date.UTC(2027, 0, 1) + between(0, 525_599) * MINUTE;

/** Daily and weekly cron expressions, none of which is due in the next hour. */
export function quietExpressions(length, timeZone = ZONE) {
  const hour = new Date().toLocaleString('en-GB', { timeZone, hour: 'numeric', hourCycle: 'h23' });
  return list(length, (index) => {
    const weekday = index % 4 === 3 ? between(0, 6) : '*';
    return `${between(0, 59)} ${(Number(hour) + between(3, 21)) % 24} * * ${weekday}`;
  });
}

export const quietJobs = (length) =>
  quietExpressions(length).map((schedule, i) => ({ id: `job${i}`, schedule, handler: 'noop' }));

/** A WCF 1.x file whose jobs all use the handler `noop`. */
export function cronjobsXml(expressions, execmultiple = 0) {
  const fields = ['startminute', 'starthour', 'startdom', 'startmonth', 'startdow'];
  const job = (expression, index) => `<cronjob name="job${index}">
  <classpath>lib/system/cronjob/noop.class.php</classpath>
  <description>Job ${between(1, 1e6)}</description>
  ${expression
    .split(' ')
    .map((value, at) => `<${fields[at]}>${value}</${fields[at]}>`)
    .join('')}
  <execmultiple>${execmultiple}</execmultiple>
</cronjob>\n`;
  return `<?xml version="1.0"?>\n<data><import>\n${expressions.map(job).join('')}</import></data>\n`;
}

/** A new site folder with these files. */
export function siteWith(files) {
  const root = scratch();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
  return root;
}
