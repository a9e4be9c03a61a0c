export type RunStatus =
  'running' | 'succeeded' | 'failed' | 'timedOut' | 'interrupted' | 'cancelled' | 'skipped';

export type Trigger = 'visit' | 'beacon' | 'timer' | 'cli' | 'enqueue' | 'api' | 'manual';

/** One attempt at a slot or a task, as history keeps it. Times are epoch milliseconds. */
export interface RunRecord {
  id: string;
  /** Null for a task. */
  jobId: string | null;
  scheduledAt: number;
  /** The first slot that this run stands for: before `scheduledAt` if missed slots were folded. */
  dueAt: number;
  startedAt: number;
  endedAt: number;
  attempt: number;
  status: RunStatus;
  trigger: Trigger;
  /** It made up for missed slots. */
  caughtUp: boolean;
  error: string | null;
  output: string;
  /** The HTTP status or the exit code. */
  code: number | null;
  /** A task's description, or else its handler or kind of action. Empty for a job. */
  description: string;
}
