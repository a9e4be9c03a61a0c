/** Of an `enqueueMany`, so many tasks are copied during the call. More would hold up visitors. */
const COPIED_AT_ONCE = 100_000;

/** A shared object with more fields is copied only once. Noting smaller ones costs more than it saves. */
const FEW_FIELDS = 16;

/**
 * Copies the plain objects and arrays in a task, or in the array of an `enqueueMany`, so that their
 * owner may change them afterwards. Anything else stays as it is, for whoever checks the copy to
 * accept or refuse.
 */
export function snapshotTasks<T>(given: T): T {
  const large = new Map<unknown, unknown>();
  /** Each object that is being copied, followed by its copy. */
  const open: unknown[] = [];
  let fields = 0;
  const copyOf = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof Date) return new Date(value);
    const isArray = Array.isArray(value);
    const prototype: unknown = Object.getPrototypeOf(value);
    const isPlain = prototype === Object.prototype || isArray || prototype === null;
    if (!isPlain && Object.getPrototypeOf(prototype) !== null) return value;
    if (open.includes(value)) return open[open.indexOf(value) + 1];
    if (large.has(value)) return large.get(value);
    const copy = (isArray ? value.slice() : { ...value }) as Record<string, unknown>;
    const before = fields;
    open.push(value, copy);
    for (const key of Object.keys(copy)) {
      fields++;
      if (typeof copy[key] === 'object') copy[key] = copyOf(copy[key]);
    }
    open.pop();
    open.pop();
    if (fields - before > FEW_FIELDS) large.set(value, copy);
    return copy;
  };
  if (!Array.isArray(given)) return copyOf(given) as T;
  return given.map((task, index) => (index < COPIED_AT_ONCE ? copyOf(task) : task)) as T;
}
