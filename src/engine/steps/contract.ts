import type { Progress, SuspendedBy } from '../../model/step.js';
import type { RunKey, Save } from '../../store/contract.js';
import type { AttemptResult, Claim } from '../source.js';

/** What steps need of the worker whose attempt they are part of. */
export interface StepWorker {
  now(): number;
  read(run: RunKey): Promise<Save[]>;
  /** False if the claim is no longer ours. */
  write(claim: Claim, saves: readonly Save[]): Promise<boolean>;
  /** Reports a fault of the store. False if the process is closing, and so cannot wait for it. */
  mayWaitForStore(fault: unknown): boolean;
  /** What wants runs to be suspended at their next save, if anything. */
  suspendedBy(): SuspendedBy | null;
  /** Gives a promise if visitors come first, which resolves when work may go on. */
  giveWay(): Promise<void> | undefined;
  /** For a mistake in the run's code that comes too late to fail the run. */
  reportMisuse(message: string): void;
}

/** What steps need of their attempt. */
export interface StepAttempt {
  readonly claim: Claim;
  /** Null until it has ended. */
  readonly result: AttemptResult | null;
  progress: Progress | undefined;
  /** Why it was stopped, or that it has ended. Null while its code may go on. */
  readonly stopReason: Error | null;
  stop(status: 'interrupted' | 'suspended' | 'failed', reason: string | Error): void;
  restartTimeout(): void;
  /** Its code waits for a call that will never return, and so counts as having settled. */
  abandon(): void;
}

export const runKeyOf = ({ id, jobId }: Pick<Claim, 'id' | 'jobId'>): RunKey => ({
  of: jobId === null ? 'task' : 'job',
  id,
});
