import { checkRecord } from './record.js';
import { checkKeys } from './spelling.js';

/** Refuses a mistyped option, which would otherwise be ignored. `call` is the name that users know. */
export function checkCallOptions(call: string, options: unknown, names: readonly string[]): void {
  const shape = `{ ${names.join(', ')} }`;
  checkRecord(options, `${call} takes its options as an object: ${shape}`);
  checkKeys(options, names, (key, hint) => {
    return new TypeError(`${call} has no option "${key}".${hint || ` It takes ${shape}`}`);
  });
}
