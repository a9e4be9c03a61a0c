// What lists and pages say of a job. `current` is its running or suspended attempt, if it has one.

import { counted, relativeTime } from '../../format.js';
import type { JobInfo, JobSettingsInfo, Run } from '../../index.js';
import type { PageContext } from '../context.js';
import { localDescription } from '../language.js';
import { hasPendingRetry } from '../open-run.js';
import { badge, clip, small } from '../ui/elements.js';
import { type Content, type Html, html } from '../ui/html.js';
import { timeCell, timeTag, zonedTime } from '../ui/times.js';
import { suspendedBadge } from './progress.js';
import { resumptionOf, runLink, STOPPING, statusBadge } from './run.js';

/** The backlog's progress bar counts no more finished slots than this. */
const MOST_DONE = 500;

export function descriptionOf(context: PageContext, job: JobSettingsInfo, most: number): Content {
  const { key, text } = localDescription(job, context.languages);
  const lang = /^[a-z]{2}\b/i.exec(key)?.[0];
  return text && html`<bdi${lang && html` lang="${lang}"`}>${clip(text, most)}</bdi>`;
}

/** For a job that is running. Code that outlives its timeout has no running attempt any more. */
const isStopping = ({ lastRun }: JobInfo, current: Run | null) =>
  current?.cancelling ?? lastRun?.status === 'timedOut';

export const jobBadges = ({ status }: PageContext, job: JobInfo, current: Run | null) =>
  [
    job.running && (isStopping(job, current) ? STOPPING : badge('info', 'Running')),
    suspendedBadge(current, status.now),
    hasPendingRetry(job, current) && badge('warn', 'Retry pending'),
    !job.enabled && badge('plain', 'Disabled'),
    job.failedSlots && badge('bad', 'Failed slots'),
    job.problem && badge('bad', 'Cannot run'),
    job.declared && !job.madeAtRunTime && badge('warn', 'Overridden'),
  ].map((content) => content && html` ${content}`);

export function lastRunOf({ status }: PageContext, { lastRun }: JobInfo): Content {
  if (!lastRun) return 'Never';
  return html`<a class="quiet" href="${runLink(lastRun)}">${statusBadge(lastRun)}</a>
    ${small(relativeTime(lastRun.startedAt, status.now))}`;
}

/** How many slots are due, with a bar for how far the job has caught up. */
async function backlogOf(
  { cron, status }: PageContext,
  { id, lastRun, timezone }: JobInfo,
  { slots, since }: NonNullable<JobInfo['backlog']>,
): Promise<Html> {
  // What ran while the oldest waiting slot was already due belongs to the same backlog.
  const runs = lastRun?.caughtUp ? await cron.runs({ jobId: id, limit: MOST_DONE }) : [];
  const done = runs.filter(
    (run) => run.caughtUp && run.endedAt && !run.suspendedBy && run.startedAt >= since,
  ).length;
  return html`${slots > 100 && 'About '}${counted(slots, 'slot')} behind
    <progress aria-label="Backlog of ${id}" value="${done}" max="${done + slots}"></progress>
    ${small(timeTag(since, status))}
    ${zonedTime(since, timezone, status)}`;
}

export async function nextRunOf(
  context: PageContext,
  job: JobInfo,
  current: Run | null,
): Promise<Content> {
  if (current?.suspendedBy) return resumptionOf(context, current);
  const { status } = context;
  const { backlog, nextRunAt } = job;
  if (backlog && backlog.slots > 1) return backlogOf(context, job, backlog);
  if (!nextRunAt) return job.running ? 'After this run' : job.enabled ? 'No slot left' : 'None';
  const there = zonedTime(nextRunAt, job.timezone, status);
  if (nextRunAt > status.now) return [timeCell(nextRunAt, status), there];
  return [status.paused ? 'After the pause' : 'Due now', small(timeTag(nextRunAt, status)), there];
}
