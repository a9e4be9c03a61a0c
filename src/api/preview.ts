import { types } from 'node:util';
import { checkRecord } from '../model/record.js';
import { compileSchedule } from '../schedule/compile.js';
import { describeSchedule } from '../schedule/describe.js';
import { acceptSchedule } from '../schedule/dialects/foreign.js';
import { notesOn } from '../schedule/dialects/notes.js';
import { hostZone } from '../schedule/host-zone.js';
import { locate, normalizeMoment } from '../schedule/moment.js';
import { ownZone } from '../schedule/own-zone.js';
import type { Schedule, ScheduleSpec } from '../schedule/types.js';
import { checkZone, zoneNamed } from '../schedule/zone.js';

export interface Preview {
  /** Defaults to this process's. */
  timezone?: string;
  /** Defaults to now. It is also the `start` of a schedule that has none. */
  from?: Date;
  /** 5 by default. */
  count?: number;
}

export interface SchedulePreview {
  /** The schedule in words. */
  text: string;
  /** The zone that `CRON_TZ=` or a DTSTART names, or else the one that was asked for. */
  timezone: string;
  next: Date[];
  /** Where another product would read the same text otherwise: both readings, in sentences. */
  notes: string[];
}

/** All that a person should see before they rely on a schedule. Throws if it is not usable. */
export function previewSchedule(given: ScheduleSpec, preview: Preview = {}): SchedulePreview {
  const spec = acceptSchedule(given);
  const next = nextSlots(spec, preview);
  const timezone = ownZone(spec) ?? checkZone(preview.timezone ?? hostZone());
  return { text: describeSchedule(spec), timezone, next, notes: notesOn(spec) };
}

/** The slots strictly after `from`. */
export function nextSlots(spec: ScheduleSpec, preview: Preview = {}): Date[] {
  checkRecord(preview, 'A preview takes its options as an object');
  const { timezone = hostZone(), from = new Date(), count = 5 } = preview;
  if (!types.isDate(from) || Number.isNaN(from.getTime()))
    throw new TypeError('"from" must be a valid Date');
  if (!(count >= 0)) throw new TypeError('"count" must be a number, 0 or more');
  const schedule = compileSchedule(acceptSchedule(spec), checkZone(timezone), from.getTime());
  return slotsAfter(schedule, from.getTime(), count, 0);
}

/** Slots that are less than `apart` milliseconds after the one before are left out. */
export function slotsAfter(schedule: Schedule, from: number, count: number, apart: number): Date[] {
  const slots: Date[] = [];
  for (let at = schedule.next(from); at !== undefined && slots.length < count; ) {
    slots.push(new Date(at));
    at = schedule.next(at + Math.max(0, apart - 1));
  }
  return slots;
}

/** Reads ISO text, which with no offset is wall time in the zone. Errors call the value `name`. */
export function parseMoment(text: string, timezone: string, name: string): Date {
  return new Date(locate(normalizeMoment(text, name), zoneNamed(timezone)).instant);
}
