import { currentRunOfJob } from '../../current-run.js';
import type { JobInfo } from '../../index.js';
import { isJobBusy } from '../activity.js';
import { failureSummary } from '../components/failures.js';
import { descriptionOf, jobBadges, lastRunOf, nextRunOf } from '../components/job.js';
import { jobButtons } from '../components/job-buttons.js';
import { progressSummary } from '../components/progress.js';
import type { Page, PageContext } from '../context.js';
import { hiddenInput, linkButton } from '../ui/buttons.js';
import { clip, emptyState, small } from '../ui/elements.js';
import { type Html, html, link } from '../ui/html.js';
import { paged } from '../ui/paging.js';
import { type Row, table } from '../ui/table.js';

export function noJobs(): Html {
  const add = html`<a href="${link('add')}">add one here</a>`;
  return emptyState(
    'No jobs yet',
    html`Declare them in <code>cronjobs.xml</code> or in the <code>jobs</code> option, or ${add}.`,
  );
}

const searchForm = (search: string) =>
  html`<form class="filters" role="search">
    ${hiddenInput('page', 'jobs')}
    <input type="search" name="search" value="${search}" aria-label="Search jobs" placeholder="Name or description">
    <button>Search</button>
  </form>`;

async function row(context: PageContext, job: JobInfo): Promise<Row> {
  const { id, declared, scheduleText, timezone } = job;
  const isOverridden = declared && !job.madeAtRunTime && declared.scheduleText !== scheduleText;
  const current = await currentRunOfJob(context.cron, job);
  const cells = [
    [
      html`<a href="${link('job', { id })}">${id}</a>`,
      jobBadges(context, job, current),
      small(descriptionOf(context, job, 160)),
      small(job.package && `Package: ${job.package}`),
      small(job.problem && clip(job.problem), 'error'),
      progressSummary(current),
      failureSummary(context, job),
    ],
    [
      clip(scheduleText),
      small(timezone !== context.status.timezone && `In ${timezone}`),
      small(isOverridden && `Defined as: ${clip(declared.scheduleText)}`),
    ],
    await nextRunOf(context, job, current),
    lastRunOf(context, job),
    jobButtons(context, job, current),
  ];
  return { key: id, cells };
}

export async function jobsPage(context: PageContext): Promise<Page> {
  const { cron, status, query } = context;
  const search = query.get('search')?.trim() ?? '';
  const { items, pager } = await paged(context, (paging) => cron.jobs({ ...paging, search }), {
    total: search ? undefined : status.jobs,
  });
  const rows = await Promise.all(items.map((job) => row(context, job)));
  const list =
    rows.length > 0
      ? [table('Jobs', ['Job', 'Schedule', 'Next run', 'Last run', 'Actions'], rows), pager]
      : emptyState(
          'No job matches',
          html`No name or description has “${search}”. <a href="${link('jobs')}">Show all jobs</a>`,
        );
  return {
    title: 'Jobs',
    section: 'jobs',
    isLive: items.some((job) => isJobBusy(context, job)),
    buttons: linkButton('Add a job', link('add'), 'primary'),
    body: status.jobs === 0 ? noJobs() : [searchForm(search), list],
  };
}
