import type { Progress, StepSummary, SuspendedBy } from './step.js';

export const RUN_STATUSES = [
  'running',
  'succeeded',
  'failed',
  'timedOut',
  'interrupted',
  'suspended',
  'cancelled',
  'skipped',
] as const;

export type RunStatus = (typeof RUN_STATUSES)[number];

/** The ends that count as a failure, in listings and in what history keeps. */
export const FAILURES: readonly RunStatus[] = ['failed', 'timedOut', 'interrupted'];

export type Trigger = 'visit' | 'beacon' | 'timer' | 'cli' | 'enqueue' | 'api' | 'manual';

/** What is known of an attempt when it starts. Times are epoch milliseconds. */
export interface RunFacts {
  id: string;
  /** Null for a task. */
  jobId: string | null;
  scheduledAt: number;
  /** The first slot that this run stands for: before `scheduledAt` if missed slots were folded. */
  dueAt: number;
  startedAt: number;
  attempt: number;
  trigger: Trigger;
  /** It made up for missed slots. */
  caughtUp: boolean;
  /** A task's description, or else its handler or kind of action. Empty for a job. */
  description: string;
}

/** How far a run has come. Each part is left out if its code has not used it. */
export interface Advance {
  progress?: Progress;
  steps?: StepSummary;
}

/** How an attempt ended. */
export interface Result extends Advance {
  status: RunStatus;
  error: string | null;
  output: string;
  /** Set if `output` starts with an ellipsis that stands for this many characters. */
  outputOmitted?: number;
  /** Its process died, so it may have written more than `output`. */
  outputIncomplete?: true;
  /** The HTTP status or the exit code. */
  code: number | null;
  /** Of what was thrown, with those of its causes. */
  stack?: string | null;
  suspendedBy?: SuspendedBy;
}

/** One attempt at a slot or a task, as history keeps it. */
export interface RunRecord extends RunFacts, Result {
  endedAt: number;
  /** Another attempt follows. */
  willRetry?: true;
  /** It asked to be tried again later, which uses no retry. */
  putOff?: true;
  /** When a suspended run is due to go on. */
  resumesAt?: number;
  /** It is no attempt, but the cancellation of a run whose last attempt was to be followed. */
  dropsRetry?: true;
}

/** The result of an attempt whose code gave none. */
export function resultOf(status: RunStatus, error: string | null = null): Result {
  return { status, error, output: '', code: null };
}

export const RUNNING = resultOf('running');
export const CANCELLED = resultOf('cancelled', 'Cancelled');

/** An attempt that never started is recorded as starting and ending `now`. */
export function runRecord(facts: RunFacts, result: Result, now: number): RunRecord {
  const run: RunRecord = {
    id: facts.id,
    jobId: facts.jobId,
    scheduledAt: facts.scheduledAt,
    dueAt: facts.dueAt,
    startedAt: facts.startedAt || now,
    endedAt: now,
    attempt: facts.attempt,
    status: result.status,
    trigger: facts.trigger,
    caughtUp: facts.caughtUp,
    error: result.error,
    output: result.output,
    code: result.code,
    description: facts.description,
  };
  if (result.outputOmitted) run.outputOmitted = result.outputOmitted;
  if (result.outputIncomplete) run.outputIncomplete = true;
  if (result.stack) run.stack = result.stack;
  if (result.suspendedBy) run.suspendedBy = result.suspendedBy;
  if (result.progress) run.progress = result.progress;
  if (result.steps) run.steps = result.steps;
  return run;
}

/** The record of a run that is cancelled while no attempt is open. It counts as attempt 0. */
export function cancellationOf(facts: RunFacts, advance: Advance, now: number): RunRecord {
  const { progress, steps } = advance;
  const noAttempt = { ...facts, attempt: 0, startedAt: 0 };
  const run = runRecord(noAttempt, { ...CANCELLED, progress, steps }, now);
  return facts.attempt > 0 ? { ...run, dropsRetry: true } : run;
}

/** Tells an attempt from all others that may be running. */
export function attemptKey({ id, jobId, attempt }: RunFacts): string {
  return `${jobId === null ? 'task' : 'job'} ${attempt} ${id}`;
}
