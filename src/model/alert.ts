import type { Problem } from './problem.js';

/** News of an error of `health()`. It holds no secret. */
export interface Alert {
  /** The whole message, for people. */
  text: string;
  /** The name in the site's package.json, or else that of its folder. */
  site: string;
  /** `test` is that of `testAlert()`, and tells of nothing that is wrong. */
  state: 'began' | 'ended' | 'test';
  /** If several are told at once, this has their count and the first few as its message. */
  problem: Problem;
}

/** Starts the ids, groups and built-in handler names of the tasks that carry alerts. */
export const ALERT_TASK = 'visitcron:alert:';

/** Takes a task or a run. */
export const isAlert = ({ id }: { id: string }) => id.startsWith(ALERT_TASK);

/** A problem whose beginning has been told. */
export interface ToldProblem {
  key: string;
  problem: Problem;
  /** How many problems it stands for. */
  count: number;
  /** How many times in a row it has come back soon after its end. */
  returns: number;
  at: number;
}

/** What the owner has been told, as the store keeps it. It changes only when an alert is sent. */
export interface AlertState {
  /** Numbers the next change, so that only one process makes it. */
  sequence: number;
  open: ToldProblem[];
  /** The latest ends, oldest first. */
  ended: Pick<ToldProblem, 'key' | 'returns' | 'at'>[];
  /** When the allowance of messages is whole again. */
  refilledAt: number;
}
