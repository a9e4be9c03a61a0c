import { sleepsUntil } from '../../current-run.js';
import {
  capitalized,
  RUN_STATUSES,
  roughDuration,
  shortTime,
  suspensionInWords,
} from '../../format.js';
import type { Run, RunStatus } from '../../index.js';
import type { PageContext } from '../context.js';
import { isLate } from '../run-facts.js';
import { badge, clip, small, type Tone } from '../ui/elements.js';
import { type Content, html, link } from '../ui/html.js';
import { timeCell } from '../ui/times.js';

const STATUS_TONES: Record<RunStatus, Tone> = {
  running: 'info',
  succeeded: 'good',
  failed: 'bad',
  timedOut: 'bad',
  interrupted: 'bad',
  suspended: 'info',
  cancelled: 'plain',
  skipped: 'plain',
};

export const runLink = (run: Pick<Run, 'id' | 'jobId'>) =>
  link('run', { id: run.id, job: run.jobId });

/** The badge of a run that was told to stop, and whose code has not ended. */
export const STOPPING = badge('warn', 'Stopping');

export const statusBadge = ({ status, cancelling }: Run) =>
  cancelling ? STOPPING : badge(STATUS_TONES[status], RUN_STATUSES[status]);

export const runName = (run: Run) =>
  html`<a href="${runLink(run)}">${run.jobId ?? clip(run.description || run.id, 80)}</a>
    ${run.jobId === null && html` ${badge('plain', 'Task')}`}`;

export function whySuspended({ status }: PageContext, run: Run): Content {
  const words = suspensionInWords(run, (at) => shortTime(at, status));
  return words && small(capitalized(words));
}

/** When a run goes on, if this is its latest attempt and was suspended. */
export function resumptionOf({ status }: PageContext, run: Run | null): Content {
  if (!run?.suspendedBy) return null;
  const until = sleepsUntil(run, status.now);
  if (until) return ['Goes on ', timeCell(until, status)];
  return status.paused ? 'Goes on after the pause' : 'Due to go on now';
}

/** The time since the slot says nothing of an attempt that goes on from saved steps. */
const isResumed = (run: Run) => run.attempt > 1 && run.steps.length > 0;

export function latenessOf(run: Run): Content {
  if (isResumed(run)) return 'Resumed';
  const mark = run.caughtUp ? badge('info', 'Caught up') : isLate(run) && badge('warn', 'Late');
  return [run.lateness < 1000 ? 'On time' : roughDuration(run.lateness), mark && [' ', mark]];
}

export const durationOf = ({ status }: PageContext, { duration, startedAt }: Run) =>
  duration === null
    ? `${roughDuration(status.now.getTime() - startedAt.getTime())} so far`
    : roughDuration(duration);
