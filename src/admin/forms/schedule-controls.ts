import { capitalized } from '../../format.js';
import type { PageContext } from '../context.js';
import { html } from '../ui/html.js';
import { controls, SETTINGS_FIELDS } from './field-controls.js';
import type { Form } from './form.js';
import { preview } from './preview.js';
import { type Edit, WEEKDAYS } from './schedule.js';

type Pair = [value: string, label: string];

export const SCHEDULE_KINDS = {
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
const BOUNDS = ['startDate', 'startTime', 'count', 'endDate', 'endTime'];
// These are text. A browser's own date or time field that is half filled in either keeps the form
// from being sent, even while it is hidden, or is sent as if it were empty.
const DATE = { example: 'YYYY-MM-DD' };
const TIME = { example: 'HH:MM' };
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
  const months = MONTHS.split(' ').map((name, index): Pair => [`${index + 1}`, name]);
  const days = WEEKDAYS.map((day): Pair => [day, capitalized(day)]);
  return form.group('When it runs', [
    form.choice('kind', 'Kind of schedule', SCHEDULE_KINDS),
    form.text('every', 'Every', { when: 'every', hint: 'Such as 15m, 1h 30m or 2 days.' }),
    form.text('windows', 'Only between', {
      when: 'every',
      example: 'All day',
      hint: 'Such as 08:00-12:00, 14:00-18:00. A window’s first run comes one interval after it opens.',
    }),
    form.select('month', 'Month', [FROM_START, ...months], { when: 'yearly' }),
    form.select('day', 'Day', DAYS, { when: 'monthly yearly' }),
    form.text('time', 'Time', { when: CALENDAR, ...TIME }),
    form.text('interval', 'Repeat every', {
      when: CALENDAR,
      numeric: true,
      example: '1',
      hint: '2 is every other day, week, month or year.',
    }),
    form.text('atDate', 'Date', { when: 'at', ...DATE }),
    form.text('atTime', 'Time of day', { when: 'at', example: '00:00' }),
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
    form.boxes('weekdays', 'On these weekdays', days, {
      when: 'every daily weekly nth',
      hint: 'At intervals or daily, it runs on every day if none is ticked.',
    }),
    form.folded('Start and end', `every rrule ${CALENDAR}`, BOUNDS, [
      form.text('startDate', 'Start date', DATE),
      form.text('startTime', 'Start time', TIME),
      form.text('count', 'Number of slots', { numeric: true, example: 'No limit' }),
      form.text('endDate', 'End date', DATE),
      form.text('endTime', 'End time', TIME),
    ]),
    html`<div id="preview" class="wide" aria-live="polite">${await preview(context, form, edit)}</div>`,
  ]);
}
