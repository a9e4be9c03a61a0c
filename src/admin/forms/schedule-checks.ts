import type { ScheduleSpec } from '../../index.js';
import { nextSlots } from '../../tools.js';
import type { FormValues, PageContext } from '../context.js';
import { FormError, limitingControl } from './refusal.js';
import { changedSchedule, type Edit, readSchedule, zoneOf } from './schedule.js';
import { trimmed } from './values.js';

/**
 * The cron takes what a schedule leaves out from its start, and a schedule with no start begins when
 * it is saved. Nobody means the second or the weekday of a click, so a form has to say them.
 */
function checkComplete(schedule: ScheduleSpec, values: FormValues): void {
  if (typeof schedule === 'string' || 'every' in schedule || 'at' in schedule) return;
  const need = (isGiven: unknown, control: string, what: string) => {
    if (!isGiven) throw new FormError(control, what);
  };
  if ('rrule' in schedule) {
    const { rrule, start } = schedule;
    if (start || /DTSTART/i.test(rrule)) return;
    const isByDay = /BY(YEAR|MONTH)?DAY/.test(rrule) || !/FREQ=(WEEK|MONTH|YEAR)LY/.test(rrule);
    const isByHour = /BYHOUR|FREQ=(HOUR|MINUTE|SECOND)LY/.test(rrule);
    need(isByDay, 'rrule', 'Say on which days, as with BYDAY=MO, or give a start date.');
    need(isByHour, 'rrule', 'Say at which hour, as with BYHOUR=8, or give a start date.');
  } else {
    const { repeat, start, weekdays, day, nth, month } = schedule;
    need(
      schedule.time ?? trimmed(values, 'startTime'),
      'time',
      'Give the time of day, such as 08:00.',
    );
    if (start) return;
    need(weekdays ?? (repeat !== 'weekly' && !nth), 'weekdays', 'Tick at least one weekday.');
    need(month ?? repeat !== 'yearly', 'month', 'Choose the month, or give a start date.');
    const isByMonth = repeat === 'monthly' || repeat === 'yearly';
    need(day ?? nth ?? !isByMonth, 'day', 'Choose the day, or give a start date.');
  }
}

/** Whether the schedule has a slot at the very moment at which it takes effect. */
export function startsAtOnce(schedule: ScheduleSpec, timezone: string, now: Date): boolean {
  if (typeof schedule === 'string' || !('every' in schedule)) return false;
  if (schedule.start || schedule.windows) return false;
  // The first slot of an interval is its start, unless its weekdays or its end rule that out.
  const from = new Date(now.getTime() - 1);
  const probe = { ...schedule, every: 1, count: undefined };
  return nextSlots(probe, { timezone, from, count: 1 })[0]?.getTime() === now.getTime();
}

export const hasSlotToCome = (schedule: ScheduleSpec, timezone: string, now: Date) =>
  nextSlots(schedule, { timezone, from: now, count: 1 }).length > 0 ||
  startsAtOnce(schedule, timezone, now);

/** Refuses a new or changed schedule that leaves something to chance, or that has ended. */
export function checkSchedule(context: PageContext, values: FormValues, edit?: Edit): void {
  if (edit && values.kind === undefined) return;
  const { now } = context.status;
  const timezone = zoneOf(context, values);
  const changed = edit ? changedSchedule(values, edit.shown) : readSchedule(values);
  if (!changed && timezone === edit?.job.timezone) return;
  const hasSlot = hasSlotToCome(changed ?? readSchedule(values, edit?.shown), timezone, now);
  if (changed) checkComplete(changed, values);
  if (hasSlot || (!edit && values.kind === 'at')) return;
  // A job that has ended can still be corrected in other ways.
  if (edit && !changed && !hasSlotToCome(edit.job.schedule, edit.job.timezone, now)) return;
  const words = 'That has passed, so no slot would be left. Give a time that is still to come.';
  throw new FormError(limitingControl(values), words);
}
