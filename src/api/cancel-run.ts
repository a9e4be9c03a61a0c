import type { Change } from '../engine/jobs/cache.js';
import { factsOf, failureOf } from '../engine/jobs/progress.js';
import { checkCallOptions } from '../model/call-options.js';
import { cancellationOf } from '../model/run.js';
import type { JobRecord } from '../store/contract.js';
import type { JobProgress, OpenRun } from '../store/job-state.js';
import type { CancelRunOptions } from './types.js';

/** Stands for an attempt's error if its record is not at hand, as after the job was renamed. */
const UNFINISHED = 'An attempt did not finish, and its retry was cancelled';

/** A mistake here must not widen the call to whatever run the job has. */
export function runIdIn(how: CancelRunOptions): string | undefined {
  checkCallOptions('cancelRun', how, ['runId']);
  if (how.runId === undefined || typeof how.runId === 'string') return how.runId;
  throw new TypeError('"runId" must be the id of a run');
}

/** The job once its open run is cancelled. An attempt that is running records its own end. */
export function cancelled(
  record: JobRecord,
  run: OpenRun,
  replay: JobProgress['replay'],
  now: number,
): Change {
  const rest = { ...record.progress, run: undefined, restUntil: undefined, replay };
  if (run.startedAt) return { progress: { ...rest, run: { ...run, cancelling: true } } };
  const last = record.lastRun?.id === run.id ? record.lastRun : null;
  // Dropping the retry puts nothing right, so what went wrong stays to be reported.
  const wentWrong = run.attempt > 0 && !run.resumes;
  const failure = failureOf(record) ?? (wentWrong ? (last?.error ?? UNFINISHED) : undefined);
  const runs = [cancellationOf(factsOf(record.id, run), last ?? {}, now)];
  return { progress: { ...rest, failure }, runs };
}

export function whyNotCancelled({ id, progress, lastRun }: JobRecord, runId: string | undefined) {
  if (progress.owner && !progress.run && (runId ?? lastRun?.id) === lastRun?.id)
    return `The run of job "${id}" has been told to stop already, and its code has not ended yet`;
  if (runId === undefined) return `Job "${id}" is not running`;
  return `Run "${runId}" of job "${id}" is neither running nor waiting, so nothing was cancelled`;
}
