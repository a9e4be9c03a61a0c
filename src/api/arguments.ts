// Checks of the arguments of a cron's methods. `method` is the name by which the caller knows it.
import { checkRecord } from '../model/record.js';
import { checkKeys } from '../model/spelling.js';

/** A mistyped option would otherwise be ignored. */
export function checkOptions(method: string, options: unknown, names: readonly string[]): void {
  checkRecord(options, `${method} takes its options as an object: { ${names.join(', ')} }`);
  checkKeys(
    options,
    names,
    (key, hint) => new TypeError(`${method} has no option "${key}".${hint}`),
  );
}

/** A store takes a query with no id for one that any task matches. */
export function checkTaskId(method: string, id: unknown): void {
  if (typeof id !== 'string') throw new TypeError(`${method} takes the id of a task`);
}
