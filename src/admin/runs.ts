import { stripVTControlCharacters } from 'node:util';
import { sleepsUntil } from '../current-run.js';
import {
  capitalized,
  isRetried,
  MINUTE,
  RUN_STATUSES,
  relativeTime,
  roughDuration,
  shortTime,
  suspensionInWords,
  TRIGGERS,
} from '../format.js';
import type { Run, RunStatus } from '../index.js';
import { advanceSummary } from './advance.js';
import { badge, clip, type Tone, table, timeCell, timeTag } from './components.js';
import type { PageContext } from './context.js';
import { type Content, type Html, html, link } from './html.js';

export const STATUS_TONES: Record<RunStatus, Tone> = {
  running: 'info',
  succeeded: 'good',
  failed: 'bad',
  timedOut: 'bad',
  interrupted: 'bad',
  suspended: 'info',
  cancelled: 'plain',
  skipped: 'plain',
};

/** A retry is late by design. */
export const isLate = (run: Run) => run.attempt === 1 && run.lateness > 5 * MINUTE;

export const runLink = (run: Pick<Run, 'id' | 'jobId'>) =>
  link('run', { id: run.id, job: run.jobId });

/** It was cancelled, but its code has not ended. */
export const STOPPING = badge('warn', 'Stopping');

export const statusBadge = ({ status, cancelling }: Run) =>
  cancelling ? STOPPING : badge(STATUS_TONES[status], RUN_STATUSES[status]);

/** Otherwise it is the record of a slot that was skipped, or of a cancellation between attempts. */
export const isAttempt = ({ attempt }: Run) => attempt > 0;

/** Null if it would only repeat the status. */
export const errorOf = ({ error, status }: Run) => (error === RUN_STATUSES[status] ? null : error);

/** A slot that is run again has the same id and numbers as before. */
export const keyOf = ({ jobId, id, attempt, startedAt }: Run) =>
  [jobId, id, attempt, startedAt.getTime()].join(' ');

export const runName = (run: Run) =>
  html`<a href="${runLink(run)}">${run.jobId ?? clip(run.description || run.id, 80)}</a>${run.jobId === null && html` ${badge('plain', 'Task')}`}`;

export function whySuspended({ status }: PageContext, run: Run): Content {
  const words = suspensionInWords(run, (at) => shortTime(at, status));
  return words && html`<small>${capitalized(words)}</small>`;
}

/** When a run goes on, if this is its latest attempt and was suspended. */
export function goesOn({ status }: PageContext, run: Run | null): Content {
  if (!run?.suspendedBy) return null;
  const until = sleepsUntil(run, status.now);
  if (until)
    return html`Goes on ${relativeTime(until, status.now)}<small>${timeTag(until, status)}</small>`;
  return status.paused ? 'Goes on after the pause' : 'Due to go on now';
}

/** The time since the slot says nothing of an attempt that goes on from saved steps. */
const isResumed = (run: Run) => run.attempt > 1 && run.steps.length > 0;

export const latenessOf = (run: Run) =>
  isResumed(run)
    ? 'Resumed'
    : html`${run.lateness < 1000 ? 'On time' : roughDuration(run.lateness)}${run.caughtUp ? html` ${badge('info', 'Caught up')}` : isLate(run) && html` ${badge('warn', 'Late')}`}`;

export const durationOf = ({ status }: PageContext, { duration, startedAt }: Run) =>
  duration === null
    ? `${roughDuration(status.now.getTime() - startedAt.getTime())} so far`
    : roughDuration(duration);

/** The error's first line, or else the output's. Of a running attempt, the line written last. */
function gistOf(run: Run): Content {
  const error = errorOf(run);
  const lines = stripVTControlCharacters(error ?? run.output)
    .trim()
    .split('\n');
  const line = lines.at(run.status === 'running' ? -1 : 0);
  const isBad = error && STATUS_TONES[run.status] !== 'plain';
  return line && html`<small class="${isBad ? 'error' : ''}">${clip(line, 120)}</small>`;
}

export function runTable(context: PageContext, runs: Run[]): Html {
  const cellsOf = (run: Run) => {
    const slot = html`<small>For ${timeTag(run.scheduledAt, context.status)}</small>`;
    return [
      [runName(run), gistOf(run), advanceSummary(run)],
      html`${statusBadge(run)}${whySuspended(context, run)}${run.attempt > 1 && html`<small>Attempt ${run.attempt}</small>`}${isRetried(run) && html`<small>A retry follows</small>`}`,
      timeCell(run.startedAt, context.status),
      isAttempt(run) ? durationOf(context, run) : 'No attempt',
      [isAttempt(run) && latenessOf(run), (run.caughtUp || isLate(run) || !isAttempt(run)) && slot],
      `By ${TRIGGERS[run.trigger]}`,
    ];
  };
  const rows = runs.map((run) => ({ key: keyOf(run), cells: cellsOf(run) }));
  return table('Runs', ['Run', 'Status', 'When', 'Duration', 'Lateness', 'Trigger'], rows);
}
