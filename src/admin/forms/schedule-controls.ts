import { capitalized, relativeTime } from '../../format.js';
import type { JobInfo } from '../../index.js';
import { describeSchedule, nextSlots } from '../../tools.js';
import { timeTag } from '../components.js';
import type { FormValues, PageContext } from '../context.js';
import { html } from '../html.js';
import { controls, SETTINGS_FIELDS } from './field-controls.js';
import { type Form, trimmed } from './form.js';
import { changedSchedule, readSchedule, WEEKDAYS } from './schedule.js';

type Pair = [value: string, label: string];
type Edit = { job: JobInfo; shown: FormValues };

export const KINDS = {
  every: 'At intervals',
  daily: 'Daily',
  weekly: 'Weekly',
  monthly: 'Monthly',
  yearly: 'Yearly',
  at: 'Once',
  cron: 'Cron',
  rrule: 'RRULE',
};
const CALENDAR = 'daily weekly monthly yearly';
const FROM_START: Pair = ['', 'As the start date'];
const MONTHS =
  'January February March April May June July August September October November December';
const ORDINALS = Object.entries({ 1: 'First', 2: 'Second', 3: 'Third', 4: 'Fourth', '-1': 'Last' });
const DAYS: Pair[] = [
  FROM_START,
  ['-1', 'The last day'],
  ...ORDINALS.map(([nth, word]): Pair => [`nth${nth}`, `${word} of certain weekdays`]),
  ...Array.from({ length: 31 }, (_, index): Pair => [`${index + 1}`, `Day ${index + 1}`]),
];

export async function scheduleControls(context: PageContext, form: Form, edit?: Edit) {
  const isBounded = ['startDate', 'endDate', 'count'].some((name) => form.values[name]);
  const months = MONTHS.split(' ').map((name, index): Pair => [`${index + 1}`, name]);
  const days = WEEKDAYS.map((day): Pair => [day, capitalized(day)]);
  return form.group('When it runs', [
    form.choice('kind', 'Kind of schedule', KINDS),
    form.text('every', 'Every', { when: 'every', hint: 'Such as 15m, 1h 30m or 2 days.' }),
    form.text('windows', 'Only between', {
      when: 'every',
      example: 'All day',
      hint: 'Such as 08:00-12:00, 14:00-18:00.',
    }),
    form.select('month', 'Month', [FROM_START, ...months], { when: 'yearly' }),
    form.select('day', 'Day', DAYS, { when: 'monthly yearly' }),
    form.text('time', 'Time', { when: CALENDAR, type: 'time' }),
    form.text('interval', 'Repeat every', {
      when: CALENDAR,
      numeric: true,
      example: '1',
      hint: '2 is every other day, week, month or year.',
    }),
    form.text('atDate', 'Date', { when: 'at', type: 'date' }),
    form.text('atTime', 'Time of day', { when: 'at', type: 'time' }),
    form.text('cron', 'Cron expression', {
      when: 'cron',
      example: '*/15 8-17 * * mon-fri',
      hint: 'Minute, hour, day of month, month, weekday.',
    }),
    form.area('rrule', 'Rule', {
      when: 'rrule',
      example: 'FREQ=MONTHLY;BYDAY=3WE;BYHOUR=8',
      hint: 'As in RFC 5545.',
    }),
    controls(form, SETTINGS_FIELDS, 'schedule', { example: context.status.timezone }),
    form.boxes('On these weekdays (optional)', days, 'every daily weekly nth'),
    html`<details class="wide" data-when="every rrule ${CALENDAR}"${isBounded && html` open`}><summary>Start and end</summary><div class="fields">${[
      form.text('startDate', 'Start date', { type: 'date' }),
      form.text('startTime', 'Start time', { type: 'time' }),
      form.text('count', 'Number of slots', { numeric: true, example: 'No limit' }),
      form.text('endDate', 'End date', { type: 'date' }),
      form.text('endTime', 'End time', { type: 'time' }),
    ]}</div></details>`,
    html`<div id="preview" class="wide" aria-live="polite">${await preview(context, form.values, edit).catch((error) => html`<p class="error">${error.message}</p>`)}</div>`,
  ]);
}

async function preview({ cron, status }: PageContext, values: FormValues, edit?: Edit) {
  const schedule = readSchedule(values, edit?.shown);
  const timezone = trimmed(values, 'timezone') ?? status.timezone;
  // A schedule with no start counts from when it was saved, which for an unchanged one is past.
  const isUnchanged = timezone === edit?.job.timezone && !changedSchedule(values, edit.shown);
  const slots = isUnchanged
    ? await cron.upcoming(edit.job.id)
    : nextSlots(schedule, { timezone, from: status.now });
  const viewpoint = { now: status.now, timezone };
  const startsAtOnce =
    typeof schedule === 'object' && 'every' in schedule && !schedule.start && !schedule.windows;
  const runsAtOnce =
    slots.length === 0 && values.kind === 'at' && (edit?.job.madeAtRunTime ?? true);
  const note =
    startsAtOnce && !isUnchanged ? 'It runs once when saved. Then, in' : 'Next slots, in';
  return html`<p><strong>${describeSchedule(schedule)}</strong></p>${
    slots.length > 0
      ? html`<small>${note} ${timezone}:</small><ol>${slots.map((at) => html`<li>${timeTag(at, viewpoint)} <span>${relativeTime(at, status.now)}</span></li>`)}</ol>`
      : html`<p>${runsAtOnce ? 'That time has passed, so it runs at once.' : 'No slot is still to come.'}</p>`
  }`;
}
