import { currentRunOfJob } from '../../current-run.js';
import type { JobDetails, JobInfo, Run } from '../../index.js';
import { isJobBusy } from '../activity.js';
import { failureCard, pastSlotForm } from '../components/failures.js';
import { jobBadges, lastRunOf, nextRunOf } from '../components/job.js';
import { jobButtons } from '../components/job-buttons.js';
import { settingsList } from '../components/job-settings.js';
import { progressBar, stepList } from '../components/progress.js';
import { runLink } from '../components/run.js';
import { runTable } from '../components/run-table.js';
import { timeline } from '../components/timeline.js';
import { noSuchJob, type Page, type PageContext } from '../context.js';
import { askFirst, button } from '../ui/buttons.js';
import { emptyState, facts, small } from '../ui/elements.js';
import { type Content, type Html, html, link } from '../ui/html.js';
import { timeTag, zonedTime } from '../ui/times.js';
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
  return html`<code>${action.text}</code>${extras.length > 0 && small(`With ${extras.join(', ')}`)}`;
}

/** A job whose only slot was due may be gone by the time that its page is asked for. */
async function formerJobPage(context: PageContext, id: string): Promise<Page> {
  const runs = await context.cron.runs({ jobId: id, limit: LATEST_RUNS });
  if (runs.length > 0) {
    const gone = emptyState(
      'This job is gone',
      'It has finished or been removed. Its runs are kept.',
    );
    const isLive = runs.some(({ status }) => status === 'running');
    return {
      title: id,
      section: 'jobs',
      isLive,
      body: [gone, latestRuns(context, id, runs)],
    };
  }
  if (!context.notice) throw noSuchJob(id);
  // The job was just added or changed, and its first run is not in the history yet.
  context.query.set('page', 'jobs');
  return jobsPage(context);
}

const latestRuns = (context: PageContext, id: string, runs: Run[]) =>
  html`<div class="heading" data-key="runs">
      <h2>Latest runs</h2>
      <a href="${link('history', { job: id })}">All runs of this job</a>
    </div>
    ${runTable(context, runs)}`;

async function stateCard(
  context: PageContext,
  job: JobDetails,
  current: Run | null,
): Promise<Html> {
  const { cron, status } = context;
  const { id, source, madeAtRunTime } = job;
  const [slots, next] = await Promise.all([
    job.enabled ? cron.upcoming(id) : [],
    nextRunOf(context, job, current),
  ]);
  const slot = (at: Date) =>
    html`<div>${timeTag(at, status)}${zonedTime(at, job.timezone, status)}</div>`;
  const origin = madeAtRunTime ? 'Added at run time' : "The site's code";
  const first = job.declared?.action;
  const override = first && html`<div class="override">At first: ${actionOf(first)}</div>`;
  const state = facts([
    ['Present run', current && html`<a href="${runLink(current)}">See its output</a>`],
    ['Next run', next],
    ['Progress', current && progressBar(current)],
    ['Steps', current && stepList(current)],
    ['Last run', lastRunOf(context, job)],
    ['Does', [actionOf(job.action), override]],
    ['Package', job.package],
    ['Comes from', source ? html`<code>${source.file}:${source.line}</code>` : origin],
    ['Coming slots', slots.length > 0 && slots.map(slot)],
  ]);
  const remove = button(context, 'remove', 'Yes, remove', id, 'danger');
  return html`<section class="card">
    <div class="heading"><h2>State</h2><div>${jobBadges(context, job, current)}</div></div>
    ${state}
    ${!current?.suspendedBy && pastSlotForm(context, job)}
    ${madeAtRunTime && askFirst('Remove…', 'This cannot be undone.', remove)}
  </section>`;
}

function settingsCard(context: PageContext, job: JobDetails): Html {
  const { id, declared } = job;
  const reset = html`<a class="button" href="${link('reset', { id })}" aria-label="Reset ${id}">Reset…</a>`;
  return html`<section class="card">
    <div class="heading"><h2>Settings</h2>${declared && reset}</div>
    ${settingsList(context, job)}
  </section>`;
}

export async function jobPage(context: PageContext): Promise<Page> {
  const { cron, query } = context;
  const id = query.get('id') ?? '';
  const job = await cron.job(id);
  if (!job) return formerJobPage(context, id);
  const current = await currentRunOfJob(cron, job);
  const [state, picture, runs] = await Promise.all([
    stateCard(context, job, current),
    timeline(context, [job]),
    cron.runs({ jobId: id, limit: LATEST_RUNS }),
  ]);
  const advice = job.nextRunAt
    ? 'It runs at the first visit after its slot, or when you choose Run now.'
    : 'No slot is coming, so it runs only when you choose Run now.';
  return {
    title: id,
    section: 'jobs',
    isLive: isJobBusy(context, job),
    buttons: jobButtons(context, job, current),
    body: [
      job.problem && html`<div class="notice bad"><p>${job.problem}</p></div>`,
      failureCard(context, job),
      html`<div class="columns">${state}${settingsCard(context, job)}</div>`,
      picture,
      runs.length > 0 ? latestRuns(context, id, runs) : emptyState('No runs yet', advice),
    ],
  };
}
