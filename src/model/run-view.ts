import type { RunRecord } from './run.js';
import type { Progress, StepSummary, SuspendedBy } from './step.js';

type Restated =
  | 'scheduledAt'
  | 'dueAt'
  | 'startedAt'
  | 'endedAt'
  | 'outputOmitted'
  | 'outputIncomplete'
  | 'stack'
  | 'willRetry'
  | 'putOff'
  | 'dropsRetry'
  | 'progress'
  | 'steps'
  | 'suspendedBy'
  | 'resumesAt';

/** One attempt at a slot or a task. */
export interface Run extends Omit<RunRecord, Restated> {
  scheduledAt: Date;
  startedAt: Date;
  /** Null while it runs, as is `duration`. */
  endedAt: Date | null;
  /** Milliseconds. */
  duration: number | null;
  /** Milliseconds from the first slot that it stands for to its start. */
  lateness: number;
  /** The characters for which an ellipsis at the start of `output` stands, or 0. */
  outputOmitted: number;
  /** Its process died, so it may have written more than `output`. */
  outputIncomplete: boolean;
  /** Of what was thrown, with those of its causes and of an AggregateError's members. */
  stack: string | null;
  /** Whether another attempt follows. */
  willRetry: boolean;
  /** It has been cancelled, and its code has not settled yet. `runs()` lists it as `running`. */
  cancelling: boolean;
  /** What the run last gave to `progress`. */
  progress: Progress | null;
  /** The run's latest 20 steps and sleeps, oldest first. */
  steps: StepSummary['latest'];
  /** How many of all its steps and sleeps have finished. */
  stepsDone: number;
  /** These two are null unless the attempt was suspended. */
  suspendedBy: SuspendedBy | null;
  resumesAt: Date | null;
}

/** A record, or what is known of an attempt that is running. */
export type ShownRecord = RunRecord & { cancelling?: boolean };

export function viewRun({ dueAt, putOff, dropsRetry, ...record }: ShownRecord): Run {
  const running = record.status === 'running';
  return {
    ...record,
    scheduledAt: new Date(record.scheduledAt),
    startedAt: new Date(record.startedAt),
    endedAt: running ? null : new Date(record.endedAt),
    duration: running ? null : Math.max(0, record.endedAt - record.startedAt),
    lateness: Math.max(0, record.startedAt - dueAt),
    outputOmitted: record.outputOmitted ?? 0,
    outputIncomplete: record.outputIncomplete ?? false,
    stack: record.stack ?? null,
    willRetry: record.willRetry ?? false,
    cancelling: record.cancelling ?? false,
    progress: record.progress ? { ...record.progress } : null,
    steps: record.steps?.latest.map((step) => ({ ...step })) ?? [],
    stepsDone: record.steps?.done ?? 0,
    suspendedBy: record.suspendedBy ?? null,
    resumesAt: record.resumesAt === undefined ? null : new Date(record.resumesAt),
  };
}
