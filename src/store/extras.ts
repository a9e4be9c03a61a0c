// A stored record has a fixed position or column for each of its common fields. All others, its
// extras, are kept together as one JSON object, so that a new field needs no new format.

/**
 * Makes a function that gives a record's extras, or undefined if it has none. The fixed fields are
 * those of `blank`, which is what the store's own decoder makes of an empty row.
 */
export function extrasBeyond<T extends object>(blank: T): (record: T) => Partial<T> | undefined {
  const fixed = Object.keys(blank);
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
