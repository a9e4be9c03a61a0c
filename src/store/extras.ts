import type { TaskRecord } from './contract.js';

// A stored record has a fixed position or column for each of its common fields. All others, its
// extras, are kept together as one JSON object, so that a new field needs no new format.

/** Makes a function that gives a record's fields beyond `fixed`, or undefined if it has none. */
export function extrasBeyond<T extends object>(
  fixed: readonly (keyof T)[],
): (record: T) => Partial<T> | undefined {
  const isFixed = new Set(fixed);
  return (record) => {
    let extras: Partial<T> | undefined;
    let position = 0;
    for (const key in record) {
      // Most records have their fields in the order of `fixed`, which saves the lookup.
      if (key === fixed[position++] || isFixed.has(key) || record[key] === undefined) continue;
      extras ??= {};
      extras[key] = record[key];
    }
    return extras;
  };
}

export const taskExtras = extrasBeyond<TaskRecord>([
  'id',
  'kind',
  'priority',
  'group',
  'addedAt',
  'runAt',
  'state',
  'attempt',
  'failures',
  'interruptions',
  'owner',
  'startedAt',
  'cancelling',
  'awaited',
  'body',
]);
