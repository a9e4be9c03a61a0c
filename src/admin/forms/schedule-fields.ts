import type { JobInfo } from '../../index.js';
import { describeSchedule, nextSlots } from '../../tools.js';
import { Clock } from '../clock.js';
import { type Html, html } from '../html.js';
import type { Values, Visit } from '../visit.js';
import { type Fields, filled } from './fields.js';
import { changedSchedule, readSchedule, WEEKDAYS } from './schedule.js';

type Pair = [value: string, label: string];
type Edit = { job: JobInfo; shown: Values };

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

export async function scheduleFields(visit: Visit, fields: Fields, edit?: Edit): Promise<Html> {
  const isBounded = ['startDate', 'endDate', 'count'].some((name) => fields.values[name]);
  const months = MONTHS.split(' ').map((name, index): Pair => [`${index + 1}`, name]);
  const days = WEEKDAYS.map((day): Pair => [day, day.replace(/./, (first) => first.toUpperCase())]);
  return fields.group('When it runs', [
    fields.choice('kind', 'Kind of schedule', KINDS),
    fields.text('every', 'Every', { when: 'every', hint: 'Such as 15m, 1h 30m or 2 days.' }),
    fields.text('windows', 'Only between', {
      when: 'every',
      example: 'All day',
      hint: 'Such as 08:00-12:00, 14:00-18:00.',
    }),
    fields.select('month', 'Month', [FROM_START, ...months], { when: 'yearly' }),
    fields.select('day', 'Day', DAYS, { when: 'monthly yearly' }),
    fields.text('time', 'Time', { when: CALENDAR, type: 'time' }),
    fields.text('interval', 'Repeat every', {
      when: CALENDAR,
      numeric: true,
      example: '1',
      hint: '2 is every other day, week, month or year.',
    }),
    fields.text('atDate', 'Date', { when: 'at', type: 'date' }),
    fields.text('atTime', 'Time of day', { when: 'at', type: 'time' }),
    fields.text('cron', 'Cron expression', {
      when: 'cron',
      example: '*/15 8-17 * * mon-fri',
      hint: 'Minute, hour, day of month, month, weekday.',
    }),
    fields.area('rrule', 'Rule', {
      when: 'rrule',
      example: 'FREQ=MONTHLY;BYDAY=3WE;BYHOUR=8',
      hint: 'As in RFC 5545.',
    }),
    fields.text('timezone', 'Time zone', {
      example: visit.clock.zone,
      hint: "Leave it empty for the site's.",
    }),
    fields.boxes('On these weekdays (optional)', days, 'every daily weekly nth'),
    html`<details class="wide" data-when="every rrule ${CALENDAR}"${isBounded && html` open`}><summary>Start and end</summary><div class="fields">${[
      fields.text('startDate', 'Start date', { type: 'date' }),
      fields.text('startTime', 'Start time', { type: 'time' }),
      fields.text('count', 'Number of slots', { numeric: true, example: 'No limit' }),
      fields.text('endDate', 'End date', { type: 'date' }),
      fields.text('endTime', 'End time', { type: 'time' }),
    ]}</div></details>`,
    html`<div id="preview" class="wide" aria-live="polite">${await preview(visit, fields.values, edit).catch((error) => html`<p class="error">${error.message}</p>`)}</div>`,
  ]);
}

async function preview({ cron, status }: Visit, values: Values, edit?: Edit): Promise<Html> {
  const schedule = readSchedule(values, edit?.shown);
  const timezone = filled(values, 'timezone') ?? status.timezone;
  // A schedule with no start counts from when it was saved, which for an unchanged one is past.
  const isUnchanged = timezone === edit?.job.timezone && !changedSchedule(values, edit.shown);
  const slots = isUnchanged
    ? await cron.upcoming(edit.job.id)
    : nextSlots(schedule, { timezone, from: status.now });
  const clock = new Clock(status.now, timezone);
  const isPrompt =
    typeof schedule === 'object' && 'every' in schedule && !schedule.start && !schedule.windows;
  const runsAtOnce =
    slots.length === 0 && values.kind === 'at' && (edit?.job.madeAtRunTime ?? true);
  const note = isPrompt && !isUnchanged ? 'It runs once when saved. Then, in' : 'Next slots, in';
  return html`<p><strong>${describeSchedule(schedule)}</strong></p>${
    slots.length > 0
      ? html`<small>${note} ${timezone}:</small><ol>${slots.map((at) => html`<li>${clock.time(at)} <span>${clock.distance(at)}</span></li>`)}</ol>`
      : html`<p>${runsAtOnce ? 'That time has passed, so it runs at once.' : 'No slot is still to come.'}</p>`
  }`;
}
