// What has gone wrong in a job's runs, and the controls that put it right.
import { counted, failedSlotsInWords, slotInWords, timestamp } from '../format.js';
import type { JobInfo } from '../index.js';
import { button, clip, confirmed, facts, hidden, lockedBy } from './components.js';
import { here, type PageContext } from './context.js';
import { Form } from './forms/form.js';
import { type Content, html } from './html.js';
import { whyNoRun } from './job-components.js';
import { runLink, STATUS_TONES } from './runs.js';

const hasFailures = ({ failedSlots, failure }: JobInfo) => failedSlots !== null || failure !== null;

/** It does not ask, so it is refused if the job turns out to have failed slots. */
export const dismissButton = (context: PageContext, id: string) =>
  button(context, 'dismissFailed', 'Dismiss', { target: id, slots: '0' });

/** Only failed slots can be retried. For any other failure there is Run now. */
function failureButtons(context: PageContext, job: JobInfo): Content {
  const { id, failedSlots } = job;
  if (!failedSlots) return dismissButton(context, id);
  const shown = { target: id, slots: String(failedSlots.count) };
  const warning = `This gives up ${counted(failedSlots.count, 'failed slot')}.`;
  return [
    lockedBy(whyNoRun(context, job), 'Retry', id) ||
      button(context, 'retryFailed', 'Retry', id, 'primary'),
    confirmed(
      'Dismiss…',
      warning,
      button(context, 'dismissFailed', 'Yes, dismiss', shown, 'danger'),
      id,
    ),
  ];
}

/** For the job's row in a list. */
export function failureSummary(context: PageContext, job: JobInfo): Content {
  if (!hasFailures(job)) return null;
  const lines = [failedSlotsInWords(job, context.status), job.failure && clip(job.failure)];
  return html`${lines.map((line) => line && html`<small class="error">${line}</small>`)}<div class="buttons remedies">${failureButtons(context, job)}</div>`;
}

export function failureCard(context: PageContext, job: JobInfo): Content {
  if (!hasFailures(job)) return null;
  const { id, failedSlots, failure, lastRun } = job;
  // Every attempt at a slot has the same id.
  const slot = (at: Date) =>
    html`<a href="${runLink({ id: `${id}@${at.getTime()}`, jobId: id })}">${slotInWords(at, job, context.status)}</a>`;
  const slots: [string, Content][] = !failedSlots
    ? []
    : failedSlots.count === 1
      ? [['Slot', slot(failedSlots.first)]]
      : [
          ['First', slot(failedSlots.first)],
          ['Last', slot(failedSlots.last)],
        ];
  const title = failedSlots ? counted(failedSlots.count, 'failed slot') : 'Failure';
  const advice = failedSlots
    ? 'Retry runs each failed slot again, oldest first, as of its own time. A later success does not make up for one.'
    : 'It stays until the job succeeds or you dismiss it. Run now tries again.';
  return html`<section class="card" data-key="failure"><div class="heading"><h2 class="error">${title}</h2>${lastRun && STATUS_TONES[lastRun.status] === 'bad' && html`<a href="${runLink(lastRun)}">See the last run</a>`}</div>${facts([...slots, ['Last error', failure]])}<p class="aside">${advice}</p><div class="buttons remedies">${failureButtons(context, job)}</div></section>`;
}

/** It stays open, with what was typed, after a refusal. */
export function pastSlotForm(context: PageContext, job: JobInfo): Content {
  if (whyNoRun(context, job)) return null;
  const { id, timezone, failedSlots, lastRun } = job;
  const draft = context.draft?.do === 'runSlot' ? context.draft : null;
  const sample = failedSlots?.first ?? lastRun?.scheduledAt ?? context.status.now;
  const field = new Form(draft ?? {}).text('slot', 'Slot', {
    example: timestamp(sample, timezone),
    hint: `Its date and time in ${timezone}. It runs even if it has succeeded before.`,
  });
  return html`<details class="confirm"${draft && html` open`}><summary class="button">Run a past slot…</summary><form method="post" action="${here(context)}">${hidden('token', context.token)}${hidden('target', id)}${field}<button name="do" value="runSlot">Run this slot</button></form></details>`;
}
