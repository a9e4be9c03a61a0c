// In this file, `current` is the job's running or suspended attempt, if it has one.

import { sleepsUntil } from '../../current-run.js';
import { SWITCHED_OFF } from '../../format.js';
import type { JobInfo, Run } from '../../index.js';
import type { PageContext } from '../context.js';
import { hasPendingRetry, isAtFailedSlot, openRunOf } from '../open-run.js';
import { button, lockedButton } from '../ui/buttons.js';
import { small } from '../ui/elements.js';
import { type Content, html, link } from '../ui/html.js';

/** Why the job cannot be started now, if there is a reason. */
export const whyNoRun = ({ status }: PageContext, { problem }: JobInfo) =>
  status.paused ? 'Everything is paused.' : problem;

/** It names the run, so that a page that is out of date cannot cancel a later one. */
export function cancelRunButton(context: PageContext, job: JobInfo, current: Run | null): Content {
  const run = openRunOf(job, current);
  const label = hasPendingRetry(job, current) ? 'Cancel retry' : 'Cancel run';
  return run && button(context, 'cancelRun', label, { target: job.id, run }, 'danger');
}

/** Failed slots are run one after another, so to cancel one would only start the next. */
const cancelButton = (context: PageContext, job: JobInfo, current: Run | null) =>
  isAtFailedSlot(job, current)
    ? button(context, 'stopRetrying', 'Stop retrying', job.id, 'danger')
    : cancelRunButton(context, job, current);

/** A job's buttons. Each that is locked says why, and so does a note beneath them. */
export function jobButtons(context: PageContext, job: JobInfo, current: Run | null): Content {
  const { id, running, enabled, switchedOff, canBeEdited } = job;
  const forbids = (what: string) => `Its definition forbids ${what}.`;
  const noRun = whyNoRun(context, job);
  const noToggle = switchedOff
    ? SWITCHED_OFF
    : enabled && !job.canBeDisabled && forbids('disabling');
  const noEdit = !canBeEdited && forbids('editing');
  const toggle = enabled ? 'Disable' : 'Enable';
  const mayStart = !running && !sleepsUntil(current, context.status.now);
  const buttons = [
    mayStart && (lockedButton(noRun, 'Run now', id) || button(context, 'runNow', 'Run now', id)),
    cancelButton(context, job, current),
    lockedButton(noToggle, toggle, id) ||
      button(context, enabled ? 'disable' : 'enable', toggle, id),
    lockedButton(noEdit, 'Edit', id) ||
      html`<a class="button" href="${link('edit', { id })}" aria-label="Edit ${id}">Edit</a>`,
  ];
  const locks = [noToggle, noEdit].filter(Boolean);
  const note =
    locks.length > 1 && !switchedOff ? forbids('disabling and editing') : locks.join(' ');
  return [buttons, small(note, 'lock')];
}
