import { currentRunOfJob } from '../../current-run.js';
import type { JobInfo, JobSettingsInfo } from '../../index.js';
import { progressBar, stepList } from '../advance.js';
import { button, confirmed, empty, facts, timeTag } from '../components.js';
import { findJob, type Page, type PageContext } from '../context.js';
import { failureCard, pastSlotForm } from '../failures.js';
import { isCode } from '../forms/action.js';
import { inWords, SETTINGS_FIELDS } from '../forms/field-controls.js';
import { type Content, type Html, html, link } from '../html.js';
import { descriptionOf, jobBadges, jobButtons, lastRunOf, nextRunOf } from '../job-components.js';
import { runTable } from '../runs.js';
import { timeline } from '../timeline.js';
import { jobsPage } from './jobs.js';

type Settings = JobSettingsInfo & { enabled: boolean };

function settingsOf(context: PageContext, settings: Settings): [term: string, value: Html][] {
  const { enabled, schedule, scheduleText } = settings;
  const written = typeof schedule === 'string' && html` <code>${schedule}</code>`;
  return [
    ['Description', html`${descriptionOf(context, settings, 2000) || 'None'}`],
    ['Enabled', html`${enabled ? 'Yes' : 'No'}`],
    ['Schedule', html`${scheduleText}${written}`],
    ...SETTINGS_FIELDS.filter(({ key }) => key !== 'description').map((field): [string, Html] => [
      field.form.label,
      html`${inWords(field, settings[field.key as keyof Settings])}`,
    ]),
  ];
}

/** Each setting, with the definition's value beside it where the two differ. */
function settingsList(context: PageContext, job: JobInfo): Html {
  const defined = new Map(job.declared && settingsOf(context, job.declared));
  // A job that the site's options switch off is disabled, but nobody has overridden it.
  if (job.switchedOff && !job.enabled) defined.delete('Enabled');
  const label = job.madeAtRunTime ? 'At first' : 'Defined as';
  const rows = settingsOf(context, job).map(([term, value]): [string, Content] => {
    const was = defined.get(term) ?? value;
    const override = html`<small class="override">${label}: ${was}</small>`;
    return [term, [value, was.text !== value.text && override]];
  });
  return facts(rows);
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
  const current = await currentRunOfJob(context.cron, job);
  const [runs, slots, picture, next] = await Promise.all([
    context.cron.runs({ jobId: id, limit: 10 }),
    job.enabled ? context.cron.upcoming(id) : [],
    timeline(context, [job]),
    nextRunOf(context, job, current),
  ]);
  const mayReset = job.declared && (context.allowCode || !madeAtRunTime || !isCode(job.action));
  const origin = madeAtRunTime ? 'Added at run time' : "The site's code";
  const slot = (at: Date) => html`<div>${timeTag(at, context.status)}</div>`;
  const state = facts([
    ['Next run', next],
    ['Progress', current && progressBar(current)],
    ['Steps', current && stepList(current)],
    ['Last run', lastRunOf(context, job)],
    ['Does', actionOf(job)],
    ['Package', job.package],
    ['Comes from', source ? html`<code>${source.file}:${source.line}</code>` : origin],
    ['Coming slots', slots.length > 0 && slots.map(slot)],
  ]);
  const removal = confirmed(
    'Remove…',
    'This cannot be undone.',
    button(context, 'remove', 'Yes, remove', id, 'danger'),
  );
  return {
    title: id,
    section: 'jobs',
    tools: jobButtons(context, job, current),
    body: html`${job.problem && html`<div class="notice bad"><p>${job.problem}</p></div>`}
${failureCard(context, job)}
<div class="columns"><section class="card"><div class="heading"><h2>State</h2><div>${jobBadges(context, job, current)}</div></div>${state}${!current?.suspendedBy && pastSlotForm(context, job)}${madeAtRunTime && removal}</section>
<section class="card"><div class="heading"><h2>Settings</h2>${mayReset && button(context, 'reset', 'Reset', id)}</div>${settingsList(context, job)}</section></div>
${picture}
${
  runs.length > 0
    ? html`<div class="heading"><h2>Latest runs</h2><a href="${link('history', { job: id })}">All runs of this job</a></div>${runTable(context, runs)}`
    : empty('No runs yet', 'It runs at the first visit after its slot, or when you choose Run now.')
}`,
  };
}
