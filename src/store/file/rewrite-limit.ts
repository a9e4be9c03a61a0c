const FREE_REWRITES = 4;
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 15 * 60_000;

/** By folder and not by connection, since a caller whose `connect` failed makes a new one. */
const streaks = new Map<string, { rewrites: number; lastAt: number }>();

/**
 * Call before writing a journal to replace one that cannot be used. If the last few replacements
 * never took an entry, the next will hardly do better: it throws, for a pause that keeps doubling.
 */
export function checkRewrite(dir: string): void {
  const { rewrites, lastAt } = streakOf(dir);
  if (rewrites < FREE_REWRITES) return;
  const pause = Math.min(FIRST_PAUSE_MS * 2 ** (rewrites - FREE_REWRITES), LONGEST_PAUSE_MS);
  if (performance.now() - lastAt >= pause) return;
  throw new Error(
    `Several new journals were written to ${dir}, and none could be used. Its file system, or this runtime, may not give back what is written. It is tried again from time to time`,
  );
}

export function countRewrite(dir: string): void {
  streaks.set(dir, { rewrites: streakOf(dir).rewrites + 1, lastAt: performance.now() });
}

/** Call when a journal has proved usable, as by taking an entry. */
export function forgetRewrites(dir: string): void {
  streaks.delete(dir);
}

/** Incidents that lie far apart are not one fault. */
function streakOf(dir: string) {
  const streak = streaks.get(dir);
  const isRecent = streak && performance.now() - streak.lastAt < 4 * LONGEST_PAUSE_MS;
  return isRecent ? streak : { rewrites: 0, lastAt: 0 };
}
