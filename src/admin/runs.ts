import type { Run, RunStatus, Trigger } from '../index.js';
import { MINUTE, roughly } from './clock.js';
import { type Html, html, link } from './html.js';
import { badge, clip, type Tone, table } from './parts.js';
import type { Visit } from './visit.js';

export const STATUSES: Record<RunStatus, [label: string, tone: Tone]> = {
  running: ['Running', 'info'],
  succeeded: ['Succeeded', 'good'],
  failed: ['Failed', 'bad'],
  timedOut: ['Timed out', 'bad'],
  interrupted: ['Interrupted', 'bad'],
  cancelled: ['Cancelled', 'plain'],
  skipped: ['Skipped', 'plain'],
};

export const TRIGGERS: Record<Trigger, string> = {
  visit: 'a visit',
  beacon: 'the beacon',
  timer: 'the timer',
  cli: 'the command line',
  enqueue: 'the queue',
  api: "the site's code",
  manual: 'hand',
};

/** A retry is late by design. */
export const isLate = (run: Run) => run.attempt <= 1 && run.lateness > 5 * MINUTE;

export const runLink = (run: Run) => link('run', { id: run.id, job: run.jobId });

export const statusBadge = ({ status }: Run) => badge(STATUSES[status][1], STATUSES[status][0]);

export const latenessOf = (run: Run) =>
  html`${run.lateness < 1000 ? 'On time' : roughly(run.lateness)}${run.caughtUp ? html` ${badge('info', 'Caught up')}` : isLate(run) && html` ${badge('warn', 'Late')}`}`;

export const durationOf = ({ clock }: Visit, { duration, startedAt }: Run) =>
  duration === null ? `${roughly(clock.now - startedAt.getTime())} so far` : roughly(duration);

export function runTable(visit: Visit, runs: Run[]): Html {
  const rows = runs.map((run) => {
    const said = run.error ?? run.output;
    return [
      html`<a href="${runLink(run)}">${run.jobId ?? clip(run.description || run.id, 80)}</a>${run.jobId === null && html` ${badge('plain', 'Task')}`}${said && html`<small class="${run.error ? 'error' : ''}">${clip(said.trim().split('\n', 1)[0] ?? '', 120)}</small>`}`,
      html`${statusBadge(run)}${run.attempt > 1 && html`<small>Attempt ${run.attempt}</small>`}`,
      visit.clock.both(run.startedAt),
      durationOf(visit, run),
      latenessOf(run),
      `By ${TRIGGERS[run.trigger]}`,
    ];
  });
  return table('Runs', ['Run', 'Status', 'Started', 'Duration', 'Lateness', 'Trigger'], rows);
}
