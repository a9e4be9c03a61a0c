export type ProblemKind =
  | 'definition'
  | 'handler'
  | 'store'
  | 'moved'
  | 'overdue'
  | 'failing'
  | 'crashed'
  | 'skipped'
  | 'traffic'
  | 'keepAwake'
  | 'clock'
  | 'exposed'
  | 'queue'
  | 'paused';

export interface Problem {
  level: 'error' | 'warning';
  kind: ProblemKind;
  /** What was wrong and what to do. It does not repeat `file` and `line`. */
  message: string;
  file?: string;
  line?: number;
  jobId?: string;
}

/** In the message about failed tasks. Alerts tell that problem from the queue's others by it. */
export const FAILED_FOR_GOOD = 'failed for good';

/** One line: where, then what. */
export function formatProblem({ file, line, message }: Problem): string {
  if (file === undefined) return message;
  return `${file}${line === undefined ? '' : `:${line}`}: ${message}`;
}

/** It never throws, whatever was thrown. */
export function messageOf(error: unknown): string {
  try {
    // Under Jest, Node's own errors are of another realm.
    const isError =
      error instanceof Error || Object.prototype.toString.call(error) === '[object Error]';
    return String(isError ? (error as Error).message : error);
  } catch {
    return 'a value that cannot be shown';
  }
}
