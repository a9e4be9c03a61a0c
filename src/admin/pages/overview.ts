import { counted, relativeTime, TRIGGERS } from '../../format.js';
import { alertCard } from '../alerts.js';
import { button, paged } from '../components.js';
import type { PageContext } from '../context.js';
import { type Content, html, link } from '../html.js';
import { isJobBusy, isQueueBusy, type LivePage, startsSoon } from '../live.js';
import { timeline } from '../timeline.js';
import { runsUnderWay, underWay } from '../under-way.js';
import { noJobs } from './jobs.js';
import { problemSummary } from './problems.js';

const TIMELINE_ROWS = 12;

const tile = (term: string, value: Content, note: Content, tone = '') =>
  html`<div class="card ${tone}" data-key="${term}"><dt>${term}</dt><dd><strong>${value}</strong><small>${note}</small></dd></div>`;

export async function overviewPage(context: PageContext): Promise<LivePage> {
  const { cron, status } = context;
  const { lastTrigger, tasks } = status;
  const [problems, runs, { items, pager }] = await Promise.all([
    context.health.problems(status),
    runsUnderWay(context),
    paged(context, (paging) => cron.jobs(paging), { total: status.jobs, size: TIMELINE_ROWS }),
  ]);
  const errors = problems.filter(({ level }) => level === 'error').length;
  const warnings = problems.length - errors;
  const tasksThatAre = (state: 'running' | 'failed') => {
    const words = `${counted(tasks[state])} ${state}`;
    return tasks[state] > 0 ? html`<a href="${link('queue', { state })}">${words}</a>` : words;
  };
  const isLive =
    runs.some((run) => run.status === 'running' || startsSoon(status, run.resumesAt)) ||
    items.some((job) => isJobBusy(context, job)) ||
    (await isQueueBusy(context));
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
      [tasksThatAre('running'), ', ', tasksThatAre('failed')],
    ),
  ];
  return {
    title: 'Overview',
    section: 'overview',
    isLive,
    tools: html`${!status.paused && button(context, 'pause', 'Pause everything')}`,
    body: html`<dl class="tiles">${tiles}</dl>
${problems.length > 0 && problemSummary(context, problems)}
${underWay(context, runs)}
${items.length > 0 ? [await timeline(context, items), pager] : noJobs()}
${alertCard(context)}
<p class="aside">State is kept in <code>${status.store}</code>.</p>`,
  };
}
