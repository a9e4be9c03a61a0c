import { count } from '../clock.js';
import { type Content, html, link } from '../html.js';
import { button, paged } from '../parts.js';
import { TRIGGERS } from '../runs.js';
import { timeline } from '../timeline.js';
import type { Page, Visit } from '../visit.js';
import { noJobs } from './jobs.js';
import { problemSummary } from './problems.js';

const TIMELINE_ROWS = 12;

const tile = (term: string, value: Content, note: Content, tone = '') =>
  html`<div class="card ${tone}"><dt>${term}</dt><dd><strong>${value}</strong><small>${note}</small></dd></div>`;

export async function overviewPage(visit: Visit): Promise<Page> {
  const { cron, status, clock } = visit;
  const { lastTrigger, tasks } = status;
  const [finding, { items, pager }] = await Promise.all([
    visit.checkup.get(status),
    paged(visit, (paging) => cron.jobs(paging), { total: status.jobs, size: TIMELINE_ROWS }),
  ]);
  const { errors, problems } = finding;
  const warnings = problems.length - errors;
  const tiles = [
    tile(
      'Health',
      errors ? html`<a href="${link('problems')}">${count(errors, 'error')}</a>` : 'Healthy',
      warnings ? count(warnings, 'warning') : 'No warnings',
      errors ? 'bad' : 'good',
    ),
    tile(
      'Last trigger',
      lastTrigger ? clock.distance(lastTrigger.at) : 'None yet',
      lastTrigger ? `By ${TRIGGERS[lastTrigger.by]}` : 'Waiting for a visit',
    ),
    tile(
      'Jobs',
      html`<a href="${link('jobs')}">${count(status.jobs, 'job')}</a>`,
      status.paused ? 'Paused' : `Time zone: ${status.timezone}`,
    ),
    tile(
      'Queue',
      html`<a href="${link('queue')}">${count(tasks.waiting + tasks.spilled)} waiting</a>`,
      `${count(tasks.running)} running, ${count(tasks.failed)} failed`,
    ),
  ];
  return {
    title: 'Overview',
    section: 'overview',
    tools: html`${!status.paused && button(visit, 'pause', 'Pause everything')}`,
    body: html`<dl class="tiles">${tiles}</dl>
${problems.length > 0 && problemSummary(finding)}
${items.length > 0 ? [await timeline(visit, items), pager] : noJobs()}
<p class="aside">State is kept in <code>${status.store}</code>.</p>`,
  };
}
