import type { StepNote } from '../model/step.js';

// What an unfinished run keeps in the store: its steps, and its latest output.

/** A job's run, by the run's id, or a task. */
export interface RunKey {
  of: 'job' | 'task';
  id: string;
}

/** Proves a claim. It holds while the job has this version, or the task is running with this owner and attempt. */
export type Fence =
  | { of: 'job'; id: string; jobId: string; version: number }
  | { of: 'task'; id: string; owner: string; attempt: number };

/** A step's result, its latest checkpoint, a sleep, or a piece of an attempt's output. */
export interface Save {
  name: string;
  /** Rises from 1 with each save of a step. A piece of output has one below 0. */
  seq: number;
  /** Plain JSON, from which a store decides nothing. */
  note: StepNote;
  /** JSON that a store does not look into, or empty. */
  value: string;
}

export interface RunSaves {
  run: RunKey;
  saves: readonly Save[];
}
