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
