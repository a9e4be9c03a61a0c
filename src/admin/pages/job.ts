import type { JobInfo, JobSettingsInfo } from '../../index.js';
import { count, spaced } from '../clock.js';
import { isCode } from '../forms/action.js';
import { CATCH_UPS, PRIORITIES } from '../forms/policy.js';
import { type Content, html, link } from '../html.js';
import { badges, controls, descriptionOf, lastRunOf, lockNote, nextRunOf } from '../job-parts.js';
import { button, empty, facts } from '../parts.js';
import { runTable } from '../runs.js';
import { timeline } from '../timeline.js';
import { findJob, type Page, type Visit } from '../visit.js';
import { jobsPage } from './jobs.js';

type Settings = JobSettingsInfo & { enabled: boolean };

/** Each setting, with the definition's value beside it where the two differ. */
function settingsOf(visit: Visit, job: JobInfo): [string, Content][] {
  const yes = (flag: boolean) => (flag ? 'Yes' : 'No');
  const rows: [string, (settings: Settings) => Content][] = [
    ['Description', (s) => descriptionOf(visit, s, 2000) || 'None'],
    ['Enabled', (s) => yes(s.enabled)],
    [
      'Schedule',
      (s) =>
        html`${s.scheduleText}${typeof s.schedule === 'string' && html` <code>${s.schedule}</code>`}`,
    ],
    ['Time zone', (s) => s.timezone],
    [
      'Missed slots',
      (s) =>
        CATCH_UPS[s.catchUp] +
        (s.catchUp === 'all' && s.maxCatchUp ? `, up to ${count(s.maxCatchUp)}` : ''),
    ],
    ['Timeout', (s) => spaced(s.timeout)],
    ['Retries', (s) => `${s.retries}, first after ${spaced(s.retryDelay)}`],
    ['Retry after a crash', (s) => yes(s.retryInterrupted)],
    ['Isolated', (s) => yes(s.isolate)],
    ['Priority', (s) => PRIORITIES[s.priority]],
  ];
  const { declared, switchedOff, madeAtRunTime } = job;
  const current = { ...job, enabled: job.enabled || (switchedOff && !!declared?.enabled) };
  return rows.map(([term, show]) => {
    const was = declared && html`${show(declared)}`;
    const differs = was && was.text !== html`${show(current)}`.text;
    const label = madeAtRunTime ? 'At first' : 'Defined as';
    return [
      term,
      html`${show(job)}${differs && html`<small class="override">${label}: ${was}</small>`}`,
    ];
  });
}

function doingOf({ action }: JobInfo): Content {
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

export async function jobPage(visit: Visit): Promise<Page> {
  const { query } = visit;
  // A job whose only slot was due is gone by the time of the page that confirms it.
  if (query.has('done') && !(await visit.cron.job(query.get('id') ?? ''))) {
    query.set('page', 'jobs');
    return jobsPage(visit);
  }
  const job = await findJob(visit, query.get('id'));
  const { id, source, madeAtRunTime } = job;
  const [runs, slots, picture, next] = await Promise.all([
    visit.cron.runs({ jobId: id, limit: 10 }),
    job.enabled ? visit.cron.upcoming(id) : [],
    timeline(visit, [job]),
    nextRunOf(visit, job),
  ]);
  const lock = lockNote(job);
  const mayReset = job.declared && (visit.allowCode || !madeAtRunTime || !isCode(job.action));
  const origin = madeAtRunTime ? 'Added at run time' : "The site's code";
  const state = facts([
    ['Next run', next],
    ['Last run', lastRunOf(visit, job)],
    ['Does', doingOf(job)],
    ['Package', job.package],
    ['Comes from', source ? html`<code>${source.file}:${source.line}</code>` : origin],
    [
      'Coming slots',
      slots.length > 0 && slots.map((at) => html`<div>${visit.clock.time(at)}</div>`),
    ],
  ]);
  const removal = html`<details class="confirm"><summary class="button danger">Remove…</summary><p>This cannot be undone.</p>${button(visit, 'remove', 'Yes, remove', id, 'danger')}</details>`;
  return {
    title: id,
    section: 'jobs',
    tools: html`${controls(visit, job)}${lock && html`<small class="lock">${lock}</small>`}`,
    body: html`${job.problem && html`<div class="notice bad"><p>${job.problem}</p></div>`}
<div class="columns"><section class="card"><div class="heading"><h2>State</h2><div>${badges(job)}</div></div>${state}${madeAtRunTime && removal}</section>
<section class="card"><div class="heading"><h2>Settings</h2>${mayReset && button(visit, 'reset', 'Reset', id)}</div>${facts(settingsOf(visit, job))}</section></div>
${picture}
${
  runs.length > 0
    ? html`<div class="heading"><h2>Latest runs</h2><a href="${link('history', { job: id })}">All runs of this job</a></div>${runTable(visit, runs)}`
    : empty('No runs yet', 'It runs at the first visit after its slot, or when you choose Run now.')
}`,
  };
}
