import { parseDuration } from '../schedule/duration.js';

/** Milliseconds. A budget of nothing would never let work start, so it is refused. */
export function parseBudget(budget: unknown): number {
  const ms = parseDuration(budget, 'budget');
  if (ms === 0) throw new TypeError('The option "budget" must be above 0, or nothing would run');
  return ms;
}
