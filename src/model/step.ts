export interface Progress {
  done: number;
  total: number;
}

/** `begun` is a step that has started and not finished, whether or not its code is running now. */
export type StepState = 'begun' | 'sleeping' | 'done';

/** What is saved with a step's value. */
export interface StepNote {
  state: StepState;
  /** The end of a sleep. */
  until?: number;
  /** The rest is about the whole run, at that moment. This counts its finished steps and sleeps. */
  done: number;
  /** The last attempt that saved something new. */
  attempt: number;
  progress?: Progress;
}

/** A run may have any number of steps, so only the latest are listed. */
export interface StepSummary {
  done: number;
  /** Oldest first. */
  latest: { name: string; state: StepState }[];
}

export const LISTED_STEPS = 20;

/** The most bytes of one result or cursor as JSON, and roughly of all that a run has saved. */
export const MAX_SAVE_BYTES = 4 * 1024 * 1024;
export const MAX_RUN_BYTES = 64 * 1024 * 1024;

/** What suspended a run: its own sleep, the end of its process, a trigger's budget, or a pause. */
export type SuspendedBy = 'sleep' | 'stop' | 'budget' | 'pause';

/** What a step's function is given. */
// biome-ignore lint/suspicious/noExplicitAny: with `unknown`, even `{ cursor = 0 }` would need a cast
export interface StepContext<Cursor = any> {
  /** The step's last checkpoint in an earlier attempt, if it made one. */
  readonly cursor: Cursor | undefined;
  /** Saves how far the step has come, as JSON. The run may be suspended here. */
  readonly checkpoint: (cursor: Cursor) => Promise<void>;
}

/** The calls with which a run's work outlives its process. */
export interface StepCalls {
  /**
   * Calls `work` and saves its result, which must be JSON or undefined. A later attempt of the run
   * gets that result, and `work` is not called again. Each name may be used once in an attempt.
   */
  // biome-ignore lint/suspicious/noExplicitAny: as in StepContext
  readonly step: <Result, Cursor = any>(
    name: string,
    work: (step: StepContext<Cursor>) => Result,
  ) => Promise<Awaited<Result>>;
  /** Suspends the run for milliseconds, for a duration such as `'2d'`, or until a Date. */
  readonly sleep: (name: string, until: number | string | Date) => Promise<void>;
  /** Shows on the run. It is written only along with something else. */
  readonly progress: (done: number, total: number) => void;
}

/** It is also sent to child processes as text, so it uses nothing from outside itself. */
export function progressOf(done: number, total: number): Progress {
  if ([done, total].every((count) => Number.isFinite(count) && count >= 0)) return { done, total };
  const given = [done, total].map((count) => (typeof count === 'number' ? count : typeof count));
  throw new TypeError(`progress takes two numbers, done and total, but got ${given.join(' and ')}`);
}
