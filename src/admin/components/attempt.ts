// The card that shows one attempt of a run.

import { isRetried, RUN_STATUSES, TRIGGERS } from '../../format.js';
import type { JobInfo, Run } from '../../index.js';
import type { PageContext } from '../context.js';
import { errorOf, hasFailed, isAttempt, keyOf, wasDropped } from '../run-facts.js';
import { facts, textBlock } from '../ui/elements.js';
import { type Html, html } from '../ui/html.js';
import { timeTag, zonedTime } from '../ui/times.js';
import { progressBar, stepList } from './progress.js';
import { durationOf, latenessOf, resumptionOf, statusBadge, whySuspended } from './run.js';

function retryOf(run: Run): string | false {
  if (isRetried(run)) return 'Another attempt follows this one';
  return hasFailed(run) && 'No attempt follows by itself';
}

/** No note says that the run wrote nothing, since a kill or the trimming of history can lose output. */
function noteOnOutput(run: Run): string | false {
  if (!isAttempt(run)) return 'This is no attempt: no code was started for it.';
  if (run.cancelling) return 'It has been told to stop, and its code has not ended yet.';
  if (run.status === 'interrupted') {
    return run.output
      ? 'It was interrupted, so its last lines may be missing.'
      : 'It was interrupted, and no output had been saved. It may have written some.';
  }
  return !run.output && (run.endedAt ? 'The history has no output of it.' : 'No output so far.');
}

/** `isCurrent` is true of a run's latest attempt, while its job or task still exists. */
export function attemptCard(
  context: PageContext,
  run: Run,
  job: JobInfo | null,
  isCurrent: boolean,
): Html {
  const { status } = context;
  const timeOf = (at: Date, more = '') => [
    timeTag(at, status),
    more,
    job && zonedTime(at, job.timezone, status),
  ];
  const details = facts([
    ['Status', [statusBadge(run), whySuspended(context, run)]],
    ['Next attempt', isCurrent && resumptionOf(context, run)],
    ['Progress', progressBar(run)],
    ['Steps', stepList(run)],
    ['Retry', retryOf(run)],
    ['Due', timeOf(run.scheduledAt)],
    isAttempt(run)
      ? ['Started', timeOf(run.startedAt, `, by ${TRIGGERS[run.trigger]}`)]
      : ['Recorded', timeOf(run.startedAt)],
    ['Lateness', isAttempt(run) && latenessOf(run)],
    ['Duration', isAttempt(run) && durationOf(context, run)],
    ['Status or exit code', run.code !== null && String(run.code)],
    ['Run id', html`<code>${run.id}</code>`],
  ]);
  const title = isAttempt(run) ? `Attempt ${run.attempt}` : RUN_STATUSES[run.status];
  const error = textBlock(wasDropped(run) ? 'Reason' : 'Error', errorOf(run));
  const note = noteOnOutput(run);
  return html`<section class="card" data-key="${keyOf(run)}">
    <h2>${title}</h2>
    ${details}
    ${error}
    ${textBlock('Stack', run.stack)}
    ${textBlock('Output', run.output)}
    ${note && html`<p class="aside">${note}</p>`}
  </section>`;
}
