import { DAY, EARLIEST, LATEST, MINUTE } from './civil.js';
import { invalid } from './error.js';
import type { Zone } from './zone.js';

const ISO =
  /^(\d{4}-\d\d-\d\d)(?:(?:T| +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(Z|[+-]\d\d(?::?[0-5]\d)?)?)?$/i;

/** A date, a wall time or a UTC instant as ISO text, with one spelling for each. */
export function normalizeMoment(value: unknown, field: string): string {
  const text = value instanceof Date ? value.toJSON() : value;
  const match = typeof text === 'string' ? ISO.exec(text.trim()) : null;
  const [, date, hour, minute = '00', second = '00', fraction = '', offset] = match ?? [];
  const time = `${(hour ?? '').padStart(2, '0')}:${minute}:${second}`;
  const full = `${date}T${time}.${fraction.padEnd(3, '0').slice(0, 3)}Z`;
  const wall = Date.parse(full);
  const instant = wall - offsetOf(offset);
  // Date.parse carries 30 February over into March.
  if (!(instant >= EARLIEST && instant <= LATEST) || new Date(wall).toISOString() !== full) {
    throw invalid(field, value, 'use a Date, or a real date and time such as "2027-02-14T18:30".');
  }
  if (offset) return new Date(instant).toISOString();
  return hour === undefined ? full.slice(0, 10) : full.replace(/(:00)?\.000Z$|Z$/, '');
}

function offsetOf(text = 'Z'): number {
  const digits = text.slice(1).replace(':', '');
  const minutes = Number(digits.slice(0, 2)) * 60 + Number(digits.slice(2));
  if (minutes >= 24 * 60) return Number.NaN;
  return (text.startsWith('-') ? -minutes : minutes) * MINUTE;
}

/** An instant, and what a zone's clock shows for it. */
export interface ZonedTime {
  readonly instant: number;
  /** As written, so a start within a gap still gives its time of day to later slots. */
  readonly wall: number;
}

export const zonedTimeAt = (instant: number, zone: Zone): ZonedTime => ({
  instant,
  wall: zone.toWall(instant),
});

const isDate = (moment: string) => !moment.includes('T');

/** Places a normalized moment in a zone. A date alone is its midnight. */
export function locate(moment: string, zone: Zone): ZonedTime {
  if (moment.endsWith('Z')) return zonedTimeAt(Date.parse(moment), zone);
  const wall = Date.parse(isDate(moment) ? moment : `${moment}Z`);
  return { instant: zone.toInstant(wall), wall };
}

/** The last instant that a normalized `end` includes. A date alone includes its whole day. */
export function locateEnd(moment: string, zone: Zone): number {
  const { instant, wall } = locate(moment, zone);
  return isDate(moment) ? zone.toInstant(wall + DAY) - 1 : instant;
}
