import { counted, relativeTime, TRIGGERS } from '../../format.js';
import { button, paged } from '../components.js';
import type { Page, PageContext } from '../context.js';
import { type Content, html, link } from '../html.js';
import { timeline } from '../timeline.js';
import { underWay } from '../under-way.js';
import { noJobs } from './jobs.js';
import { problemSummary } from './problems.js';

const TIMELINE_ROWS = 12;

const tile = (term: string, value: Content, note: Content, tone = '') =>
  html`<div class="card ${tone}"><dt>${term}</dt><dd><strong>${value}</strong><small>${note}</small></dd></div>`;

export async function overviewPage(context: PageContext): Promise<Page> {
  const { cron, status } = context;
  const { lastTrigger, tasks } = status;
  const [problems, { items, pager }] = await Promise.all([
    context.health.problems(status),
    paged(context, (paging) => cron.jobs(paging), { total: status.jobs, size: TIMELINE_ROWS }),
  ]);
  const errors = problems.filter(({ level }) => level === 'error').length;
  const warnings = problems.length - errors;
  const tiles = [
    tile(
      'Health',
      errors ? html`<a href="${link('problems')}">${counted(errors, 'error')}</a>` : 'Healthy',
      warnings ? counted(warnings, 'warning') : 'No warnings',
      errors ? 'bad' : 'good',
    ),
    tile(
      'Last trigger',
      lastTrigger ? relativeTime(lastTrigger.at, status.now) : 'None yet',
      lastTrigger ? `By ${TRIGGERS[lastTrigger.by]}` : 'Waiting for a visit',
    ),
    tile(
      'Jobs',
      html`<a href="${link('jobs')}">${counted(status.jobs, 'job')}</a>`,
      status.paused ? 'Paused' : `Time zone: ${status.timezone}`,
    ),
    tile(
      'Queue',
      html`<a href="${link('queue')}">${counted(tasks.waiting + tasks.spilled)} waiting</a>`,
      `${counted(tasks.running)} running, ${counted(tasks.failed)} failed`,
    ),
  ];
  return {
    title: 'Overview',
    section: 'overview',
    tools: html`${!status.paused && button(context, 'pause', 'Pause everything')}`,
    body: html`<dl class="tiles">${tiles}</dl>
${problems.length > 0 && problemSummary(context, problems)}
${await underWay(context)}
${items.length > 0 ? [await timeline(context, items), pager] : noJobs()}
<p class="aside">State is kept in <code>${status.store}</code>.</p>`,
  };
}
