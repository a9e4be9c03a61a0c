/** Of an `enqueueMany`, so many tasks are copied during the call. More would hold up visitors. */
export const COPIED_AT_ONCE = 1000;

/**
 * Copies the plain objects and arrays in a value, so that its owner may change them afterwards.
 * Anything else stays as it is, for whoever checks the copy to accept or refuse.
 */
export function snapshot<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date) return new Date(value) as T;
  const isArray = Array.isArray(value);
  const prototype: unknown = Object.getPrototypeOf(value);
  if (!isArray && prototype !== null && Object.getPrototypeOf(prototype) !== null) return value;
  if (copies.has(value)) return copies.get(value) as T;
  const copy = (isArray ? value.slice() : { ...value }) as Record<string, unknown>;
  copies.set(value, copy);
  for (const key of Object.keys(copy)) copy[key] = snapshot(copy[key], copies);
  return copy as T;
}

/** For one task, or for the array of an `enqueueMany`. */
export function snapshotTasks<T>(given: T): T {
  if (!Array.isArray(given)) return snapshot(given);
  return snapshot(given.slice(0, COPIED_AT_ONCE)).concat(given.slice(COPIED_AT_ONCE)) as T;
}
