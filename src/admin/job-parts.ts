import type { JobInfo, JobSettingsInfo } from '../index.js';
import { count } from './clock.js';
import { type Content, type Html, html, link } from './html.js';
import { describe } from './language.js';
import { badge, button, clip } from './parts.js';
import { runLink, statusBadge } from './runs.js';
import type { Visit } from './visit.js';

/** The bar counts no more finished slots than this. */
const MOST_DONE = 500;

export function descriptionOf(visit: Visit, job: JobSettingsInfo, most: number): Content {
  const { key, text } = describe(job, visit.languages);
  const lang = /^[a-z]{2}\b/i.exec(key)?.[0];
  return text && html`<bdi${lang && html` lang="${lang}"`}>${clip(text, most)}</bdi>`;
}

const isRetry = ({ pendingRun }: JobInfo) => pendingRun !== null && pendingRun.attempt > 1;

export const badges = (job: JobInfo) =>
  [
    job.running && badge('info', 'Running'),
    isRetry(job) && badge('warn', 'Retry pending'),
    !job.enabled && badge('plain', 'Disabled'),
    job.problem && badge('bad', 'Cannot run'),
    job.declared && !job.madeAtRunTime && badge('warn', 'Overridden'),
  ].map((content) => content && html` ${content}`);

export function lastRunOf({ clock }: Visit, { lastRun }: JobInfo): Content {
  if (!lastRun) return 'Never';
  return html`<a class="quiet" href="${runLink(lastRun)}">${statusBadge(lastRun)}</a><small>${clock.distance(lastRun.startedAt)}</small>`;
}

export async function nextRunOf({ cron, clock }: Visit, job: JobInfo): Promise<Content> {
  const { backlog, nextRunAt, lastRun } = job;
  if (backlog && backlog.slots > 1) {
    // What ran while the oldest waiting slot was already due belongs to the same backlog.
    const runs = lastRun?.caughtUp ? await cron.runs({ jobId: job.id, limit: MOST_DONE }) : [];
    const done = runs.filter(
      (run) => run.caughtUp && run.endedAt && run.startedAt >= backlog.since,
    );
    return html`${backlog.slots > 100 && 'About '}${count(backlog.slots, 'slot')} behind<progress aria-label="Backlog of ${job.id}" value="${done.length}" max="${done.length + backlog.slots}"></progress><small>${clock.time(backlog.since)}</small>`;
  }
  if (!nextRunAt) return job.running ? 'After this run' : job.enabled ? 'No slot left' : 'None';
  if (nextRunAt.getTime() > clock.now) return clock.both(nextRunAt);
  return html`Due now<small>${clock.time(nextRunAt)}</small>`;
}

/** Why each control is locked, if it is. */
export function locksOf(job: JobInfo): { toggle: string; edit: string } {
  const cannotDisable = job.enabled && !job.canBeDisabled;
  return {
    toggle: job.switchedOff
      ? 'The site has none of its options on.'
      : cannotDisable
        ? 'Its definition forbids disabling.'
        : '',
    edit: job.canBeEdited ? '' : 'Its definition forbids editing.',
  };
}

export function controls(visit: Visit, job: JobInfo): Html {
  const { id, running, enabled } = job;
  const locks = locksOf(job);
  const toggle = enabled ? 'Disable' : 'Enable';
  const locked = (label: string, reason: string) =>
    html`<button disabled aria-label="${label} ${id}" title="${reason}">${label}</button>`;
  const cannotRun = visit.status.paused ? 'Everything is paused.' : job.problem;
  const run = cannotRun ? locked('Run now', cannotRun) : button(visit, 'run', 'Run now', id);
  const cancel =
    (running || job.pendingRun) &&
    button(visit, 'cancelRun', isRetry(job) ? 'Cancel retry' : 'Cancel run', id, 'danger');
  return html`${!running && run}${cancel}${
    locks.toggle
      ? locked(toggle, locks.toggle)
      : button(visit, enabled ? 'disable' : 'enable', toggle, id)
  }${
    locks.edit
      ? locked('Edit', locks.edit)
      : html`<a class="button" href="${link('edit', { id })}" aria-label="Edit ${id}">Edit</a>`
  }`;
}

export function lockNote(job: JobInfo): string {
  const { toggle, edit } = locksOf(job);
  if (toggle && edit && !job.switchedOff) return 'Its definition forbids disabling and editing.';
  return `${toggle} ${edit}`.trim();
}
