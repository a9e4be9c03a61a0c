import type { Limit, Rate, Starts, TaskWant } from './contract.js';

/** A rate's window is counted in this many parts, so a log stays short whatever the rate. */
export const PARTS = 100;
/** A start that is this far ahead was noted by a wrong clock, and would hold its kind up for good. */
export const WRONG_CLOCK_MS = 24 * 3600_000;

/** The starts that still count. */
function recent(starts: Starts, { window }: Rate, now: number): Starts {
  return starts.filter(([at]) => at > now - window && at <= now + WRONG_CLOCK_MS);
}

/** How many more tasks of a kind may start now. */
export function roomUnder(limit: Limit, running: number, starts: Starts, now: number): number {
  const { concurrency = Infinity, rate } = limit;
  const used = rate ? recent(starts, rate, now).reduce((sum, [, count]) => sum + count, 0) : 0;
  return Math.max(0, Math.min(concurrency - running, (rate?.count ?? Infinity) - used));
}

/** The log with `count` more starts. Those in one part of the window all count from the latest. */
export function withStarts(starts: Starts, rate: Rate, count: number, now: number): Starts {
  const partOf = (at: number) => Math.floor((at * PARTS) / rate.window);
  const kept = recent(starts, rate, now);
  const [at, before] = kept.find(([time]) => partOf(time) === partOf(now)) ?? [now, 0];
  const others = kept.filter(([time]) => partOf(time) !== partOf(now));
  return [...others, [Math.max(at, now), before + count] as const].sort((a, b) => a[0] - b[0]);
}

/** When the rate allows a start again, if these starts have used it up. It may be in the past. */
export function heldUntil(starts: Starts, rate: Rate, now: number): number | undefined {
  let used = 0;
  for (const [at, count] of starts.toReversed()) {
    if (at <= now + WRONG_CLOCK_MS) used += count;
    if (used >= rate.count) return at + rate.window;
  }
  return undefined;
}

/** The part of a hand-over's answer that these logs give. */
export function holdsOf(logs: Iterable<[kind: string, starts: Starts]>, { limits, now }: TaskWant) {
  const held = [...logs].flatMap(([kind, starts]) => {
    const rate = limits?.[kind]?.rate;
    const until = rate && heldUntil(starts, rate, now);
    return until !== undefined && until > now ? [[kind, until] as const] : [];
  });
  return held.length > 0 ? { heldUntil: Object.fromEntries(held) } : {};
}
