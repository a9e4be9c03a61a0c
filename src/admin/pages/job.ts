import type { JobInfo, JobSettingsInfo } from '../../index.js';
import { button, empty, facts, timeTag } from '../components.js';
import { findJob, type Page, type PageContext } from '../context.js';
import { isCode } from '../forms/action.js';
import { inWords, SETTINGS_FIELDS } from '../forms/field-controls.js';
import { type Content, html, link } from '../html.js';
import {
  descriptionOf,
  jobBadges,
  jobButtons,
  lastRunOf,
  lockNote,
  nextRunOf,
} from '../job-components.js';
import { runTable } from '../runs.js';
import { timeline } from '../timeline.js';
import { jobsPage } from './jobs.js';

type Settings = JobSettingsInfo & { enabled: boolean };
type SettingRow = [term: string, show: (settings: Settings) => Content];

/** Each setting, with the definition's value beside it where the two differ. */
function settingsOf(context: PageContext, job: JobInfo): [string, Content][] {
  const rows: SettingRow[] = [
    ['Description', (settings) => descriptionOf(context, settings, 2000) || 'None'],
    ['Enabled', ({ enabled }) => (enabled ? 'Yes' : 'No')],
    [
      'Schedule',
      ({ schedule, scheduleText }) =>
        html`${scheduleText}${typeof schedule === 'string' && html` <code>${schedule}</code>`}`,
    ],
    ...SETTINGS_FIELDS.filter(({ key }) => key !== 'description').map(
      (field): SettingRow => [
        field.form.label,
        (settings) => inWords(field, settings[field.key as keyof Settings]),
      ],
    ),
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

function actionOf({ action }: JobInfo): Content {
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

export async function jobPage(context: PageContext): Promise<Page> {
  const { query } = context;
  // A job whose only slot was due is gone by the time of the page that confirms it.
  if (query.has('done') && !(await context.cron.job(query.get('id') ?? ''))) {
    query.set('page', 'jobs');
    return jobsPage(context);
  }
  const job = await findJob(context, query.get('id'));
  const { id, source, madeAtRunTime } = job;
  const [runs, slots, picture, next] = await Promise.all([
    context.cron.runs({ jobId: id, limit: 10 }),
    job.enabled ? context.cron.upcoming(id) : [],
    timeline(context, [job]),
    nextRunOf(context, job),
  ]);
  const lock = lockNote(job);
  const mayReset = job.declared && (context.allowCode || !madeAtRunTime || !isCode(job.action));
  const origin = madeAtRunTime ? 'Added at run time' : "The site's code";
  const state = facts([
    ['Next run', next],
    ['Last run', lastRunOf(context, job)],
    ['Does', actionOf(job)],
    ['Package', job.package],
    ['Comes from', source ? html`<code>${source.file}:${source.line}</code>` : origin],
    [
      'Coming slots',
      slots.length > 0 && slots.map((at) => html`<div>${timeTag(at, context.status)}</div>`),
    ],
  ]);
  const removal = html`<details class="confirm"><summary class="button danger">Remove…</summary><p>This cannot be undone.</p>${button(context, 'remove', 'Yes, remove', id, 'danger')}</details>`;
  return {
    title: id,
    section: 'jobs',
    tools: html`${jobButtons(context, job)}${lock && html`<small class="lock">${lock}</small>`}`,
    body: html`${job.problem && html`<div class="notice bad"><p>${job.problem}</p></div>`}
<div class="columns"><section class="card"><div class="heading"><h2>State</h2><div>${jobBadges(job)}</div></div>${state}${madeAtRunTime && removal}</section>
<section class="card"><div class="heading"><h2>Settings</h2>${mayReset && button(context, 'reset', 'Reset', id)}</div>${facts(settingsOf(context, job))}</section></div>
${picture}
${
  runs.length > 0
    ? html`<div class="heading"><h2>Latest runs</h2><a href="${link('history', { job: id })}">All runs of this job</a></div>${runTable(context, runs)}`
    : empty('No runs yet', 'It runs at the first visit after its slot, or when you choose Run now.')
}`,
  };
}
