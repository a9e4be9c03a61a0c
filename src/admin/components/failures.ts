// What has gone wrong in a job's runs, and the controls that put it right.

import { counted, failedSlotsInWords, slotInWords, timestamp } from '../../format.js';
import type { JobInfo } from '../../index.js';
import type { PageContext } from '../context.js';
import { Form } from '../forms/form.js';
import { runIdOf } from '../open-run.js';
import { hasFailed } from '../run-facts.js';
import { askFirst, button, hiddenInput, lockedButton, postForm } from '../ui/buttons.js';
import { clip, facts, small } from '../ui/elements.js';
import { type Content, html } from '../ui/html.js';
import { whyNoRun } from './job-buttons.js';
import { runLink } from './run.js';

const hasFailures = ({ failedSlots, failure }: JobInfo) => failedSlots !== null || failure !== null;

/** Dismiss with no question. The server refuses it if the job has failed slots by then. */
export const dismissButton = (context: PageContext, id: string) =>
  button(context, 'dismissFailed', 'Dismiss', { target: id, slots: '0' });

/** Only failed slots can be retried. For any other failure there is Run now. */
function remedies(context: PageContext, job: JobInfo): Content {
  const { id, failedSlots } = job;
  if (!failedSlots) return dismissButton(context, id);
  const shown = { target: id, slots: String(failedSlots.count) };
  const warning = `This gives up ${counted(failedSlots.count, 'failed slot')}.`;
  return [
    lockedButton(whyNoRun(context, job), 'Retry', id) ||
      button(context, 'retryFailed', 'Retry', id, 'primary'),
    askFirst(
      'Dismiss…',
      warning,
      button(context, 'dismissFailed', 'Yes, dismiss', shown, 'danger'),
      id,
    ),
  ];
}

const failureButtons = (context: PageContext, job: JobInfo) =>
  html`<div class="buttons remedies">${remedies(context, job)}</div>`;

/** For the job's row in a list. */
export function failureSummary(context: PageContext, job: JobInfo): Content {
  if (!hasFailures(job)) return null;
  const lines = [failedSlotsInWords(job, context.status), job.failure && clip(job.failure)];
  return [lines.map((line) => small(line, 'error')), failureButtons(context, job)];
}

export function failureCard(context: PageContext, job: JobInfo): Content {
  if (!hasFailures(job)) return null;
  const { id, failedSlots, failure, lastRun } = job;
  const slot = (at: Date) => {
    const href = runLink({ id: runIdOf(id, at), jobId: id });
    return html`<a href="${href}">${slotInWords(at, job, context.status)}</a>`;
  };
  const count = failedSlots?.count ?? 0;
  const details = facts([
    [count === 1 ? 'Slot' : 'First', failedSlots && slot(failedSlots.first)],
    ['Last', failedSlots && count > 1 && slot(failedSlots.last)],
    ['Last error', failure],
  ]);
  const title = failedSlots ? counted(count, 'failed slot') : 'Failure';
  const advice = failedSlots
    ? 'Retry runs each failed slot again, oldest first, as of its own time. A later success does not make up for one.'
    : 'It stays until the job succeeds or you dismiss it. Run now tries again.';
  return html`<section class="card" data-key="failure">
    <div class="heading">
      <h2 class="error">${title}</h2>
      ${lastRun && hasFailed(lastRun) && html`<a href="${runLink(lastRun)}">See the last run</a>`}
    </div>
    ${details}
    <p class="aside">${advice}</p>
    ${failureButtons(context, job)}
  </section>`;
}

/** The form that runs one slot again. After a refusal it stays open, with what was typed. */
export function pastSlotForm(context: PageContext, job: JobInfo): Content {
  if (whyNoRun(context, job)) return null;
  const { id, timezone, failedSlots, lastRun } = job;
  const draft = context.draft?.do === 'runSlot' ? context.draft : null;
  const sample = failedSlots?.first ?? lastRun?.scheduledAt ?? context.status.now;
  const field = new Form(draft ?? {}).text('slot', 'Slot', {
    example: timestamp(sample, timezone),
    hint: `Its date and time in ${timezone}. It runs even if it has succeeded before.`,
  });
  const submit = html`<button name="do" value="runSlot">Run this slot</button>`;
  return html`<details class="confirm"${draft && html` open`}>
    <summary class="button">Run a past slot…</summary>
    ${postForm(context, [hiddenInput('target', id), field, submit])}
  </details>`;
}
