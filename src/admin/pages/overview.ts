import { counted, relativeTime, TRIGGERS } from '../../format.js';
import type { Problem, Status } from '../../index.js';
import { isJobBusy, isQueueBusy, startsSoon } from '../activity.js';
import { alertCard } from '../components/alerts.js';
import { timeline } from '../components/timeline.js';
import { runsUnderWay, underWay } from '../components/under-way.js';
import type { Page, PageContext } from '../context.js';
import { button } from '../ui/buttons.js';
import { type Content, type Html, html, link } from '../ui/html.js';
import { paged } from '../ui/paging.js';
import { noJobs } from './jobs.js';
import { problemSummary } from './problems.js';

const TIMELINE_ROWS = 12;

const tile = (term: string, value: Content, note: Content, tone = '') =>
  html`<div class="card ${tone}" data-key="${term}">
    <dt>${term}</dt>
    <dd><strong>${value}</strong><small>${note}</small></dd>
  </div>`;

function summaryTiles(status: Status, problems: Problem[]): Html {
  const { lastTrigger, tasks } = status;
  const errors = problems.filter(({ level }) => level === 'error').length;
  const warnings = problems.length - errors;
  const tasksThatAre = (state: 'running' | 'failed') => {
    const words = `${counted(tasks[state])} ${state}`;
    return tasks[state] > 0 ? html`<a href="${link('queue', { state })}">${words}</a>` : words;
  };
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
  return html`<dl class="tiles">${tiles}</dl>`;
}

export async function overviewPage(context: PageContext): Promise<Page> {
  const { cron, status } = context;
  const [problems, runs, { items, pager }] = await Promise.all([
    context.health.problems(status),
    runsUnderWay(context),
    paged(context, (paging) => cron.jobs(paging), { total: status.jobs, size: TIMELINE_ROWS }),
  ]);
  const isLive =
    runs.some((run) => run.status === 'running' || startsSoon(status, run.resumesAt)) ||
    items.some((job) => isJobBusy(context, job)) ||
    (await isQueueBusy(context));
  return {
    title: 'Overview',
    section: 'overview',
    isLive,
    buttons: !status.paused && button(context, 'pause', 'Pause everything'),
    body: [
      summaryTiles(status, problems),
      problems.length > 0 && problemSummary(context, problems),
      underWay(context, runs),
      items.length > 0 ? [await timeline(context, items), pager] : noJobs(),
      alertCard(context),
      html`<p class="aside">State is kept in <code>${status.store}</code>.</p>`,
    ],
  };
}
