import { currentRunOfJob } from '../../current-run.js';
import type { JobInfo, Run } from '../../index.js';
import { progressBar, stepList } from '../advance.js';
import { button, confirmed, empty, facts, timeTag, zonedTime } from '../components.js';
import { findJob, type PageContext } from '../context.js';
import { failureCard, pastSlotForm } from '../failures.js';
import { type Content, html, link } from '../html.js';
import { jobBadges, jobButtons, lastRunOf, nextRunOf } from '../job-components.js';
import { settingsList } from '../job-settings.js';
import { isJobBusy, type LivePage } from '../live.js';
import { runLink, runTable } from '../runs.js';
import { timeline } from '../timeline.js';
import { jobsPage } from './jobs.js';

const LATEST_RUNS = 10;

function actionOf(action: JobInfo['action']): Content {
  if (!action) return "Only the site's own process knows";
  if (action.type === 'missing') return 'Its code was not found';
  if (action.type === 'function') return "A function in the site's code";
  const extras = [
    action.hasAuth && 'a user name and password',
    action.hasBody && 'a body',
    ...(action.headerNames ?? []).map((name) => `the header ${name}`),
  ].filter(Boolean);
  return html`<code>${action.text}</code>${extras.length > 0 && html`<small>With ${extras.join(', ')}</small>`}`;
}

/** A job whose only slot was due may be gone by the time that its page is asked for. */
async function formerJobPage(context: PageContext, id: string): Promise<LivePage | null> {
  const runs = await context.cron.runs({ jobId: id, limit: LATEST_RUNS });
  if (runs.length > 0) {
    const gone = empty('This job is gone', 'It has finished or been removed. Its runs are kept.');
    const isLive = runs.some(({ status }) => status === 'running');
    return {
      title: id,
      section: 'jobs',
      isLive,
      body: html`${gone}${latestRuns(context, id, runs)}`,
    };
  }
  if (!context.notice) return null;
  context.query.set('page', 'jobs');
  return jobsPage(context);
}

const latestRuns = (context: PageContext, id: string, runs: Run[]) =>
  html`<div class="heading" data-key="runs"><h2>Latest runs</h2><a href="${link('history', { job: id })}">All runs of this job</a></div>${runTable(context, runs)}`;

export async function jobPage(context: PageContext): Promise<LivePage> {
  const asked = context.query.get('id') ?? '';
  const found = await context.cron.job(asked);
  const former = found ? null : await formerJobPage(context, asked);
  if (former) return former;
  const job = found ?? (await findJob(context, asked));
  const { id, source, madeAtRunTime } = job;
  const current = await currentRunOfJob(context.cron, job);
  const [runs, slots, picture, next] = await Promise.all([
    context.cron.runs({ jobId: id, limit: LATEST_RUNS }),
    job.enabled ? context.cron.upcoming(id) : [],
    timeline(context, [job]),
    nextRunOf(context, job, current),
  ]);
  const origin = madeAtRunTime ? 'Added at run time' : "The site's code";
  const slot = (at: Date) =>
    html`<div>${timeTag(at, context.status)}${zonedTime(at, job.timezone, context.status)}</div>`;
  const before = found?.declared?.action;
  const state = facts([
    ['Present run', current && html`<a href="${runLink(current)}">See its output</a>`],
    ['Next run', next],
    ['Progress', current && progressBar(current)],
    ['Steps', current && stepList(current)],
    ['Last run', lastRunOf(context, job)],
    [
      'Does',
      [
        actionOf(job.action),
        before && html`<div class="override">At first: ${actionOf(before)}</div>`,
      ],
    ],
    ['Package', job.package],
    ['Comes from', source ? html`<code>${source.file}:${source.line}</code>` : origin],
    ['Coming slots', slots.length > 0 && slots.map(slot)],
  ]);
  const removal = confirmed(
    'Remove…',
    'This cannot be undone.',
    button(context, 'remove', 'Yes, remove', id, 'danger'),
  );
  const advice = job.nextRunAt
    ? 'It runs at the first visit after its slot, or when you choose Run now.'
    : 'No slot is coming, so it runs only when you choose Run now.';
  return {
    title: id,
    section: 'jobs',
    isLive: isJobBusy(context, job),
    tools: jobButtons(context, job, current),
    body: html`${job.problem && html`<div class="notice bad"><p>${job.problem}</p></div>`}
${failureCard(context, job)}
<div class="columns"><section class="card"><div class="heading"><h2>State</h2><div>${jobBadges(context, job, current)}</div></div>${state}${!current?.suspendedBy && pastSlotForm(context, job)}${madeAtRunTime && removal}</section>
<section class="card"><div class="heading"><h2>Settings</h2>${job.declared && html`<a class="button" href="${link('reset', { id })}" aria-label="Reset ${id}">Reset…</a>`}</div>${settingsList(context, job)}</section></div>
${picture}
${runs.length > 0 ? latestRuns(context, id, runs) : empty('No runs yet', advice)}`,
  };
}
