import type { RunRecord } from './run.js';

/** One attempt at a slot or a task. */
export interface Run extends Omit<RunRecord, 'scheduledAt' | 'dueAt' | 'startedAt' | 'endedAt'> {
  scheduledAt: Date;
  startedAt: Date;
  /** Null while it runs, as is `duration`. */
  endedAt: Date | null;
  /** Milliseconds. */
  duration: number | null;
  /** Milliseconds from the first slot that it stands for to its start. */
  lateness: number;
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
  };
}
