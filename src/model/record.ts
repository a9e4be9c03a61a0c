const tagOf = (value: object) => Object.prototype.toString.call(value).slice(8, -1);

/** An own `then` is a field like any other, such as a handler's name. */
const isPromise = (value: object) =>
  typeof Reflect.get(value, 'then') === 'function' && !Object.hasOwn(value, 'then');

/**
 * Whether an object's content is in its fields. A promise, a collection or a date has none, and
 * would pass for `{}`. It goes by no prototype, since those differ in a test runner's sandbox.
 */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  if (isPromise(value) || Symbol.iterator in value) return false;
  return /^(Object|Module)$/.test(tagOf(value)) || Object.keys(value).length > 0;
}

/** The end of an error about an object that is no record, such as `, not an array`. */
export function notThat(value: unknown): string {
  if (typeof value !== 'object' || value === null || isRecord(value)) return '';
  if (isPromise(value)) return ', not a promise: await it first';
  return Array.isArray(value) ? ', not an array' : `, not an instance of ${tagOf(value)}`;
}

/** `expected` says what the caller should have given. */
export function checkRecord(value: unknown, expected: string): asserts value is object {
  if (!isRecord(value)) throw new TypeError(expected + notThat(value));
}
