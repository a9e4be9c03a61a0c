import { relativeTime } from '../../format.js';
import type { JobInfo, ScheduleSpec } from '../../index.js';
import { previewSchedule } from '../../tools.js';
import type { FormValues, PageContext } from '../context.js';
import { type Content, html } from '../ui/html.js';
import { timeTag } from '../ui/times.js';
import type { Form } from './form.js';
import { inFormWords } from './refusal.js';
import { changedSchedule, type Edit, readSchedule, zoneOf } from './schedule.js';
import { checkSchedule, startsAtOnce } from './schedule-checks.js';

export const RUNS_AT_ONCE =
  'That time has passed, so it runs at once, and then leaves the list unless it fails.';

/** What the form's schedule means, or why it cannot be saved. */
export async function preview(context: PageContext, form: Form, edit?: Edit): Promise<Content> {
  try {
    return await slotsOf(context, form.values, edit);
  } catch (error) {
    const { message } = inFormWords(error, form.values);
    if (message === form.refusal?.message) {
      return html`<p>Correct the schedule to see its slots.</p>`;
    }
    return html`<p class="error">${message}</p>`;
  }
}

/** Why a slot that is due would not run, if there is a reason. */
export function whyHeld({ status }: PageContext, job?: JobInfo): string | null {
  if (job && !job.enabled) return 'The job is disabled, so no slot runs until you enable it.';
  return status.paused ? 'Everything is paused, so no slot runs until you resume.' : null;
}

const ignoresZone = (schedule: ScheduleSpec) =>
  typeof schedule === 'object' && Object.keys(schedule).every((key) => /^(every|count)$/.test(key));

async function slotsOf(context: PageContext, values: FormValues, edit?: Edit): Promise<Content> {
  const { now } = context.status;
  checkSchedule(context, values, edit);
  const schedule = readSchedule(values, edit?.shown);
  const zone = zoneOf(context, values);
  const { text, timezone, next, notes } = previewSchedule(schedule, { timezone: zone, from: now });
  const isNew = !edit || changedSchedule(values, edit.shown) !== undefined;
  // A schedule with no start counts from when it was saved, which for an unchanged one is past.
  const isAsBefore = !isNew && (zone === edit.job.timezone || ignoresZone(schedule));
  const slots = isAsBefore ? await context.cron.upcoming(edit.job.id) : next;
  const hold = whyHeld(context, edit?.job);
  const isPast = !edit && values.kind === 'at' && slots.length === 0;
  const isAtOnce = isNew && startsAtOnce(schedule, timezone, now);
  const start = isAtOnce && !edit?.job.problem && 'It runs once when saved.';
  const first = hold ?? (isPast ? RUNS_AT_ONCE : start);
  const item = (at: Date) =>
    html`<li>${timeTag(at, { now, timezone })} <span>${relativeTime(at, now)}</span></li>`;
  return [
    html`<p><strong>${text}</strong></p>`,
    notes.map((note) => html`<p class="note">${note}</p>`),
    first && html`<p>${first}</p>`,
    slots.length > 0
      ? html`<small>Next slots, in ${timezone}:</small><ol>${slots.map(item)}</ol>`
      : !isPast && html`<p>No ${isAtOnce && 'other '}slot is still to come.</p>`,
  ];
}
