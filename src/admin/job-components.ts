import { sleepsUntil } from '../current-run.js';
import { counted, relativeTime, SWITCHED_OFF } from '../format.js';
import type { JobInfo, JobSettingsInfo, Run } from '../index.js';
import { suspendedBadge } from './advance.js';
import { badge, button, clip, lockedBy, timeCell, timeTag, zonedTime } from './components.js';
import type { PageContext } from './context.js';
import { type Content, type Html, html, link } from './html.js';
import { localDescription } from './language.js';
import { goesOn, runLink, STOPPING, statusBadge } from './runs.js';

/** The backlog's progress bar counts no more finished slots than this. */
const MOST_DONE = 500;

export function descriptionOf(context: PageContext, job: JobSettingsInfo, most: number): Content {
  const { key, text } = localDescription(job, context.languages);
  const lang = /^[a-z]{2}\b/i.exec(key)?.[0];
  return text && html`<bdi${lang && html` lang="${lang}"`}>${clip(text, most)}</bdi>`;
}

/** Here and below, `current` is the job's running or suspended attempt. */
const isRetry = ({ pendingRun }: JobInfo, current: Run | null) =>
  pendingRun !== null && pendingRun.attempt > 1 && current === null;

/** Code that runs on after its timeout has no running attempt any more. */
const isStopping = ({ lastRun }: JobInfo, current: Run | null) =>
  current?.cancelling ?? lastRun?.status === 'timedOut';

export const jobBadges = ({ status }: PageContext, job: JobInfo, current: Run | null) =>
  [
    job.running && (isStopping(job, current) ? STOPPING : badge('info', 'Running')),
    suspendedBadge(current, status.now),
    isRetry(job, current) && badge('warn', 'Retry pending'),
    !job.enabled && badge('plain', 'Disabled'),
    job.failedSlots && badge('bad', 'Failed slots'),
    job.problem && badge('bad', 'Cannot run'),
    job.declared && !job.madeAtRunTime && badge('warn', 'Overridden'),
  ].map((content) => content && html` ${content}`);

export function lastRunOf({ status }: PageContext, { lastRun }: JobInfo): Content {
  if (!lastRun) return 'Never';
  return html`<a class="quiet" href="${runLink(lastRun)}">${statusBadge(lastRun)}</a><small>${relativeTime(lastRun.startedAt, status.now)}</small>`;
}

export async function nextRunOf(
  context: PageContext,
  job: JobInfo,
  current: Run | null,
): Promise<Content> {
  if (current?.suspendedBy) return goesOn(context, current);
  const { cron, status } = context;
  const { backlog, nextRunAt, lastRun } = job;
  if (backlog && backlog.slots > 1) {
    // What ran while the oldest waiting slot was already due belongs to the same backlog.
    const runs = lastRun?.caughtUp ? await cron.runs({ jobId: job.id, limit: MOST_DONE }) : [];
    const done = runs.filter(
      (run) => run.caughtUp && run.endedAt && !run.suspendedBy && run.startedAt >= backlog.since,
    );
    return html`${backlog.slots > 100 && 'About '}${counted(backlog.slots, 'slot')} behind<progress aria-label="Backlog of ${job.id}" value="${done.length}" max="${done.length + backlog.slots}"></progress><small>${timeTag(backlog.since, status)}</small>${zonedTime(backlog.since, job.timezone, status)}`;
  }
  if (!nextRunAt) return job.running ? 'After this run' : job.enabled ? 'No slot left' : 'None';
  const there = zonedTime(nextRunAt, job.timezone, status);
  if (nextRunAt > status.now) return [timeCell(nextRunAt, status), there];
  return html`${status.paused ? 'After the pause' : 'Due now'}<small>${timeTag(nextRunAt, status)}</small>${there}`;
}

export const whyNoRun = ({ status }: PageContext, { problem }: JobInfo) =>
  status.paused ? 'Everything is paused.' : problem;

/** The id of the job's run that is running or waiting, unless it has been told to stop. */
export const openRunOf = (job: JobInfo, current: Run | null) =>
  job.pendingRun?.id ??
  (current?.status === 'running' && !current.cancelling ? current.id : undefined);

/** The id of a slot's run ends with the slot's time. Null for a run that was asked for by hand. */
export function slotOf(runId = ''): Date | null {
  const time = /@(-?\d+)$/.exec(runId)?.[1];
  return time ? new Date(Number(time)) : null;
}

export function isAtFailedSlot(job: JobInfo, current: Run | null): boolean {
  const slot = slotOf(openRunOf(job, current));
  const { failedSlots } = job;
  return !!slot && !!failedSlots && slot >= failedSlots.first && slot <= failedSlots.last;
}

/** It names the run, so that a page that is out of date cannot cancel a later one. */
export function cancelRunButton(context: PageContext, job: JobInfo, current: Run | null): Content {
  const run = openRunOf(job, current);
  const label = isRetry(job, current) ? 'Cancel retry' : 'Cancel run';
  return run && button(context, 'cancelRun', label, { target: job.id, run }, 'danger');
}

/** Failed slots are run one after another, so to cancel one would only start the next. */
const cancelButton = (context: PageContext, job: JobInfo, current: Run | null) =>
  isAtFailedSlot(job, current)
    ? button(context, 'stopRetrying', 'Stop retrying', job.id, 'danger')
    : cancelRunButton(context, job, current);

/** A job's buttons. Each that is locked says why, and so does a note beneath them. */
export function jobButtons(context: PageContext, job: JobInfo, current: Run | null): Html {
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
    mayStart && (lockedBy(noRun, 'Run now', id) || button(context, 'runNow', 'Run now', id)),
    cancelButton(context, job, current),
    lockedBy(noToggle, toggle, id) || button(context, enabled ? 'disable' : 'enable', toggle, id),
    lockedBy(noEdit, 'Edit', id) ||
      html`<a class="button" href="${link('edit', { id })}" aria-label="Edit ${id}">Edit</a>`,
  ];
  const locks = [noToggle, noEdit].filter(Boolean);
  const note =
    locks.length > 1 && !switchedOff ? forbids('disabling and editing') : locks.join(' ');
  return html`${buttons}${note && html`<small class="lock">${note}</small>`}`;
}
