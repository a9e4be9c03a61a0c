import { currentRunOfJob } from '../../current-run.js';
import type { JobInfo } from '../../index.js';
import { advanceSummary } from '../advance.js';
import { clip, empty, hidden, paged, type Row, table } from '../components.js';
import type { PageContext } from '../context.js';
import { failureSummary } from '../failures.js';
import { html, link } from '../html.js';
import { descriptionOf, jobBadges, jobButtons, lastRunOf, nextRunOf } from '../job-components.js';
import { isJobBusy, type LivePage } from '../live.js';

export const noJobs = () =>
  empty(
    'No jobs yet',
    html`Declare them in <code>cronjobs.xml</code> or in the <code>jobs</code> option, or <a href="${link('add')}">add one here</a>.`,
  );

async function row(context: PageContext, job: JobInfo): Promise<Row> {
  const { id, declared, scheduleText, timezone } = job;
  const isOverridden = declared && !job.madeAtRunTime && declared.scheduleText !== scheduleText;
  const description = descriptionOf(context, job, 160);
  const current = await currentRunOfJob(context.cron, job);
  const cells = [
    html`<a href="${link('job', { id })}">${id}</a>${jobBadges(context, job, current)}${description && html`<small>${description}</small>`}${job.package && html`<small>Package: ${job.package}</small>`}${job.problem && html`<small class="error">${clip(job.problem)}</small>`}${advanceSummary(current)}${failureSummary(context, job)}`,
    html`${clip(scheduleText)}${timezone !== context.status.timezone && html`<small>In ${timezone}</small>`}${isOverridden && html`<small>Defined as: ${clip(declared.scheduleText)}</small>`}`,
    await nextRunOf(context, job, current),
    lastRunOf(context, job),
    jobButtons(context, job, current),
  ];
  return { key: id, cells };
}

export async function jobsPage(context: PageContext): Promise<LivePage> {
  const { cron, status, query } = context;
  const search = query.get('search')?.trim() ?? '';
  const { items, pager } = await paged(context, (paging) => cron.jobs({ ...paging, search }), {
    total: search ? undefined : status.jobs,
  });
  const rows = await Promise.all(items.map((job) => row(context, job)));
  const list =
    rows.length > 0
      ? [table('Jobs', ['Job', 'Schedule', 'Next run', 'Last run', 'Actions'], rows), pager]
      : empty(
          'No job matches',
          html`No name or description has “${search}”. <a href="${link('jobs')}">Show all jobs</a>`,
        );
  return {
    title: 'Jobs',
    section: 'jobs',
    isLive: items.some((job) => isJobBusy(context, job)),
    tools: html`<a class="button primary" href="${link('add')}">Add a job</a>`,
    body:
      status.jobs === 0
        ? noJobs()
        : html`<form class="filters" role="search">${hidden('page', 'jobs')}<input type="search" name="search" value="${search}" aria-label="Search jobs" placeholder="Name or description"><button>Search</button></form>${list}`,
  };
}
