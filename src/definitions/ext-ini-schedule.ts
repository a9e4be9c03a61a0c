import { compileSchedule } from '../schedule/compile.js';
import { parseScheduleSpec } from '../schedule/spec.js';
import { FieldError, fault, wrong } from './checks.js';
import { numberOrText } from './text.js';

type Pairs = ReadonlyMap<string, string>;

const LETTERS = 'MTWRFAS';
const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const MOMENT = /^(?:(\d{4})[-/](\d\d?)[-/](\d\d?)(?:\s+|T|$))?(?:(\d\d?):(\d\d)(?::(\d\d))?)?$/i;

/** The fields that shape a repetition, by the schedule's key that each becomes. */
export const RECURRENCE_FIELDS = new Map([
  ['repeat', 'recurs'],
  ['interval', 'interval'],
  ['weekdays', 'dayofweek'],
  ['day', 'dayofmonth'],
  ['nth', 'instance'],
  ['count', 'occurrences'],
  ['start', 'recurstartdate'],
  ['end', 'recurenddate'],
]);

/** An unchecked schedule for the fields of one job. A key that is undefined counts as left out. */
export function scheduleOf(pairs: Pairs): unknown {
  const { date, time } = moment(pairs, 'at');
  if (time === undefined) {
    throw fault('at', 'is missing or has no time. Write at=HH:MM or at="YYYY-MM-DD HH:MM".');
  }
  const repeat = pairs.get('recurs')?.toLowerCase();
  const from = bound(pairs, 'recurstartdate', '00:00:00');
  if (repeat === undefined) {
    if (!date) return { repeat: 'daily', time, start: from, count: 1 };
    if (!from || from <= `${date}T${time}`) return { at: `${date}T${time}` };
    throw new FieldError('start', 'the job runs once, and that is before recurstartdate.');
  }
  const number = (name: string) =>
    pairs.has(name) ? numberOrText(pairs.get(name) as string) : undefined;
  const rule = {
    repeat,
    time,
    interval: number('interval'),
    weekdays: weekdaysOf(pairs.get('dayofweek')),
    day: number('dayofmonth'),
    nth: number('instance') || undefined,
    start: date ? `${date}T${time}` : from,
  };
  if (date && from && from > `${date}T${time}`) {
    // The date of `at` still sets the rhythm, so the rule starts over at its first slot that may
    // run. That is found in UTC, which here stands for wall time.
    const slots = compileSchedule(parseScheduleSpec(rule), 'UTC', 0);
    const first = slots.next(Date.parse(`${from}Z`) - 1);
    if (first === undefined) throw new FieldError('start', 'no slot follows recurstartdate.');
    rule.start = new Date(first).toISOString().slice(0, 19);
    // The new start may be the last day of a short month.
    const byDay = (repeat === 'monthly' || repeat === 'yearly') && !rule.nth && !rule.weekdays;
    if (byDay) rule.day ??= Number(date.slice(8));
  }
  return { ...rule, count: number('occurrences'), end: bound(pairs, 'recurenddate', '23:59:59') };
}

/** A time of day with no date and no `recurs`, which its writer may have meant to be daily. */
export function isLoneTime(pairs: Pairs): boolean {
  return !pairs.has('recurs') && moment(pairs, 'at').date === undefined;
}

function moment(pairs: Pairs, name: string): { date?: string; time?: string } {
  const text = pairs.get(name) ?? '';
  const match = MOMENT.exec(text);
  const [year, month, day, hour, minute, second] =
    match?.slice(1).map((part) => part?.padStart(2, '0')) ?? [];
  const date = year && `${year}-${month}-${day}`;
  const time = hour && `${hour}:${minute}:${second ?? '00'}`;
  // Date.parse rolls 30 February over into March, which the comparison catches.
  const written = `${date ?? '2000-01-01'}T${time ?? '00:00:00'}`;
  if (match && new Date(`${written}Z`).toJSON()?.startsWith(written)) return { date, time };
  const form = name === 'at' ? '[YYYY-MM-DD] HH:MM[:SS]' : 'YYYY-MM-DD';
  throw wrong(name, `a real date or time in the form ${form}`, text);
}

function bound(pairs: Pairs, name: string, usualTime: string): string | undefined {
  if (!pairs.has(name)) return undefined;
  const { date, time = usualTime } = moment(pairs, name);
  if (date === undefined) throw wrong(name, 'a date in the form YYYY-MM-DD', time);
  return `${date}T${time}`;
}

function weekdaysOf(text: string | undefined): string[] | undefined {
  if (text === undefined) return undefined;
  const letters = [...text.toUpperCase().replace(/[\s,]/g, '')];
  // "Sat" and "Fr" are made of those letters too, but read that way they would mean other days.
  if (letters.some((letter) => !LETTERS.includes(letter)) || /^(SAT|[Ss]at?|Fr)$/.test(text)) {
    throw wrong('dayofweek', `letters of ${LETTERS}, for Monday to Sunday`, text);
  }
  return WEEKDAYS.filter((_, index) => letters.includes(LETTERS[index] as string));
}
