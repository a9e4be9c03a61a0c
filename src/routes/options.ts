import { checkCallOptions } from '../model/call-options.js';
import { parseDuration } from '../schedule/duration.js';

/** Throws for an unknown or mistyped option. `types` gives what `typeof` may say of each. */
export function checkOptions(caller: string, options: object, types: Record<string, string[]>) {
  checkCallOptions(caller, options, Object.keys(types));
  for (const [name, allowed] of Object.entries(types)) {
    const value: unknown = Reflect.get(options, name);
    if (value !== undefined && !allowed.includes(typeof value)) {
      throw new TypeError(`The ${caller} option "${name}" must be a ${allowed.join(' or a ')}`);
    }
  }
}

/** Milliseconds, or undefined for no limit. */
export function parseBudget(budget: unknown): number | undefined {
  if (budget === undefined || (typeof budget === 'number' && budget > 0)) return budget;
  const ms = parseDuration(budget, 'budget');
  if (ms === 0) throw new TypeError('The option "budget" must be above 0, or nothing would run');
  return ms;
}
