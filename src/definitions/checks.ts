import { messageOf } from '../model/problem.js';
import { isRecord, notThat } from '../model/record.js';
import { checkKeys } from '../model/spelling.js';
import { ScheduleError, show } from '../schedule/error.js';

/** Unchecked input: an object from code, or what a reader gathered from a file. */
export type RawInput = Readonly<Record<string, unknown>>;

/** Names the key at fault, so that a file reader can find its line. */
export class FieldError extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

const MAX_NAME_LENGTH = 200;

/** The key that an error is about, or '' if it names none. */
export function fieldOf(error: unknown): string {
  return error instanceof FieldError || error instanceof ScheduleError ? (error.field ?? '') : '';
}

/** Such as `Job "backup"`, or only `Job` if it has no usable id. */
export function nameWithId(kind: 'Job' | 'Task', id: unknown): string {
  return typeof id === 'string' ? `${kind} ${show(id)}` : kind;
}

/** The same error, with the name of its job or task in front. */
export function withSubject(subject: string, error: unknown): FieldError {
  return new FieldError(fieldOf(error), `${subject}: ${messageOf(error)}`);
}

/** Says what a value is without showing it. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return 'an array';
  if (typeof value !== 'object') return `a ${typeof value}`;
  const name = isPlain(value) ? undefined : Object.getPrototypeOf(value).constructor?.name;
  return name ? `an instance of ${name}` : 'an object';
}

/** An error whose message starts with the key: `fault('url', 'is missing.')`. */
export const fault = (field: string, what: string) => new FieldError(field, `${field} ${what}`);

export function wrong(field: string, wanted: string, value: unknown): FieldError {
  const shown = ['string', 'number', 'boolean'].includes(typeof value)
    ? show(value)
    : kindOf(value);
  return fault(field, `must be ${wanted}, not ${shown}.`);
}

/** Also true of an object from another realm, which is what a test runner's sandbox makes. */
export function isPlain(value: unknown): value is RawInput {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return (
    prototype === Object.prototype ||
    prototype === null ||
    (Object.getPrototypeOf(prototype) === null && Object.hasOwn(prototype, 'hasOwnProperty'))
  );
}

export function withKnownKeys(input: unknown, keys: readonly string[]): RawInput {
  if (!isRecord(input)) {
    throw new FieldError('', `expected an object${notThat(input) || `, not ${kindOf(input)}`}.`);
  }
  checkKeys(input, keys, (key, hint) => new FieldError(key, `unknown key ${show(key)}.${hint}`));
  return input;
}

export function text(value: unknown, field: string): string {
  if (typeof value === 'string') return value;
  throw fault(field, `must be a string, not ${kindOf(value)}.`);
}

export function filledText(value: unknown, field: string): string {
  if (text(value, field).trim() === '') throw fault(field, 'must not be empty.');
  return value as string;
}

/** An id, a group or a handler's name. */
export function identifier(value: unknown, field: string): string {
  if (text(value, field).length > MAX_NAME_LENGTH) {
    throw fault(field, `must be at most ${MAX_NAME_LENGTH} characters long.`);
  }
  // Half a surrogate pair has no UTF-8 form, so a database would give back another name.
  if (/[\p{Cc}\p{Cs}]/u.test(value as string)) {
    throw fault(field, 'must not hold control characters or broken Unicode.');
  }
  return filledText(value, field);
}
