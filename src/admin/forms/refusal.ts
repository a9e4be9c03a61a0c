import { capitalized } from '../../format.js';
import type { FormValues } from '../context.js';
import { HttpError, toHttpError } from '../http-error.js';

/** A refusal that belongs at one control of a form. */
export class FormError extends HttpError {
  constructor(
    readonly control: string,
    message: string,
    status = 400,
  ) {
    super(status, message);
  }
}

/** The controls whose names are not the keys that the cron's errors name. */
const CONTROLS: Record<string, string> = {
  id: 'name',
  runAt: 'delay',
  auth: 'username',
  at: 'atDate',
  start: 'startDate',
  end: 'endDate',
  nth: 'day',
};

/** The cron speaks to programmers, of keys and ids that a form does not show. */
const REWORDINGS: [RegExp, string][] = [
  [/^(?:(?:Job|Task|Edit)(?: "(?:[^"\\]|\\.)*")?: )+/, ''],
  [/^Job "(?:[^"\\]|\\.)*"/, 'This job'],
  [/use a number of milliseconds.*/, 'give a length of time, such as 90s, 1h 30m or 2d.'],
  [/^auth\.username/, 'It'],
  [/Use POST, or drop body\./, 'Choose another method, or do without the body.'],
  [/^isolate needs a module.*/, 'This job is isolated, so it cannot call a handler.'],
];

/** An error from the cron, in the form's own words and at the control that caused it. */
export function inFormWords(error: unknown, values: FormValues): HttpError {
  const { status, message } = toHttpError(error, 400);
  if (error instanceof HttpError) return error;
  const { field = '', name } = Object(error);
  const key = /^\w+$/.test(field) ? field : '';
  let words = REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), message);
  const isOfCron = name === 'ScheduleError' && values.kind === 'cron' && key !== 'timezone';
  const isOfSchedule = name === 'ScheduleError' && (!key || isOfCron) && !!values.kind;
  if (key && !isOfCron) {
    words = words
      .replace(new RegExp(`^Invalid ${key} (.+?): `), '$1 cannot be used: ')
      .replace(new RegExp(`^${key} `), 'It ');
  }
  words = capitalized(words) + (/[.?]$/.test(words) ? '' : '.');
  if (key === 'schedule') return new FormError(limitingControl(values), words, status);
  if (isOfSchedule) return new FormError(values.kind ?? '', words, status);
  return key ? new FormError(CONTROLS[key] ?? key, words, status) : new HttpError(status, words);
}

/** The control that most likely makes a schedule end, or makes it too rare. */
export function limitingControl(values: FormValues): string {
  const { kind = '' } = values;
  if (kind === 'at') return 'atDate';
  if (kind === 'cron') return kind;
  const bound = ['endDate', 'count', 'startDate'].find((name) => values[name]?.trim());
  return bound ?? (kind === 'every' || kind === 'rrule' ? kind : 'kind');
}
