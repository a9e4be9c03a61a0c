import type { AnyCron } from './route.js';

/** `types` gives what `typeof` may say of each option. */
export function checkOptions(
  route: string,
  cron: AnyCron,
  options: object,
  types: Record<string, string[]>,
): void {
  if (!cron?.gate) throw new TypeError(`${route} takes the result of createCron()`);
  if (typeof options !== 'object' || options === null) {
    throw new TypeError(`The options of ${route} must be an object`);
  }
  for (const [name, value] of Object.entries(options)) {
    const allowed = Object.hasOwn(types, name) ? types[name] : undefined;
    if (!allowed) {
      const { didYouMean } =
        require('../model/spelling.js') as typeof import('../model/spelling.js');
      const hint = didYouMean(name, Object.keys(types));
      throw new TypeError(`Unknown ${route} option "${name}".${hint}`);
    }
    if (value !== undefined && !allowed.includes(typeof value)) {
      throw new TypeError(`The ${route} option "${name}" must be a ${allowed.join(' or a ')}`);
    }
  }
}

/** Milliseconds, or undefined for no limit. */
export function parseBudget(budget: unknown): number | undefined {
  if (budget === undefined || (typeof budget === 'number' && budget > 0)) return budget;
  const { parseDuration } =
    require('../schedule/duration.js') as typeof import('../schedule/duration.js');
  const ms = parseDuration(budget, 'budget');
  if (ms === 0) throw new TypeError('The option "budget" must be above 0, or nothing would run');
  return ms;
}
