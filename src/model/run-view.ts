import type { RunRecord } from './run.js';

type Restated = 'scheduledAt' | 'dueAt' | 'startedAt' | 'endedAt' | 'stack' | 'willRetry';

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
  /** Of what was thrown, with those of its causes and of an AggregateError's members. */
  stack: string | null;
  /** Whether another attempt follows. */
  willRetry: boolean;
}

export function viewRun({ dueAt, ...record }: RunRecord): Run {
  const running = record.status === 'running';
  return {
    ...record,
    scheduledAt: new Date(record.scheduledAt),
    startedAt: new Date(record.startedAt),
    endedAt: running ? null : new Date(record.endedAt),
    duration: running ? null : Math.max(0, record.endedAt - record.startedAt),
    lateness: Math.max(0, record.startedAt - dueAt),
    stack: record.stack ?? null,
    willRetry: record.willRetry ?? false,
  };
}
