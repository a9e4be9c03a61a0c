import { stripVTControlCharacters } from 'node:util';
import type { Run } from '../../index.js';
import { Fields } from '../forms/fields.js';
import { type Html, html, link } from '../html.js';
import { button, clip, empty, facts, hidden, paged } from '../parts.js';
import { durationOf, latenessOf, runTable, STATUSES, statusBadge, TRIGGERS } from '../runs.js';
import { Refused } from '../types.js';
import { filterOf, type Page, type Visit } from '../visit.js';

/** With more jobs than this, a name is typed and not chosen. */
const LISTED_JOBS = 50;
const SHOWN_ATTEMPTS = 10;

export async function historyPage(visit: Visit): Promise<Page> {
  const { cron, query } = visit;
  const status = filterOf(visit, 'status', STATUSES);
  const of = filterOf(visit, 'of', { tasks: true });
  const job = (!of && query.get('job')) || undefined;
  const [{ items, pager }, jobs] = await Promise.all([
    paged(visit, (paging) => cron.runs({ ...paging, status, jobId: of ? null : job })),
    visit.status.jobs <= LISTED_JOBS ? cron.jobs() : null,
  ]);
  const fields = new Fields({ status, of, job });
  // A removed job keeps its history.
  const names = jobs && new Set([...jobs.map(({ id }) => id), ...(job ? [job] : [])]);
  const pair = (id: string): [string, string] => [id, id];
  const filters = html`<form class="filters">${hidden('page', 'history')}
${fields.select('of', 'Runs of', { '': 'Jobs and tasks', tasks: 'Tasks only' })}
${names ? fields.select('job', 'Job', [['', 'Any job'], ...[...names].map(pair)]) : fields.text('job', 'Job', { example: 'Any job' })}
${fields.select('status', 'Status', [['', 'Any status'], ...Object.entries(STATUSES).map(([name, [label]]): [string, string] => [name, label])])}
<button>Filter</button></form>`;
  const nothing =
    status || of || job
      ? empty('No run matches', html`<a href="${link('history')}">Show all runs</a>`)
      : empty(
          'Nothing has run yet',
          html`A job runs at the first visit after its slot. You can also run one now, from <a href="${link('jobs')}">the jobs</a>.`,
        );
  const body = html`${filters}${items.length > 0 ? [runTable(visit, items), pager] : nothing}`;
  return { title: 'History', section: 'history', body };
}

/** The line break after the tag is there because a parser drops the first one. */
const text = (title: string, content: string | null) =>
  content && html`<h3>${title}</h3><pre>\n${stripVTControlCharacters(content)}</pre>`;

function attempt(visit: Visit, run: Run): Html {
  const { clock } = visit;
  const details = facts([
    ['Status', statusBadge(run)],
    ['Due', clock.time(run.scheduledAt)],
    ['Started', html`${clock.time(run.startedAt)}, by ${TRIGGERS[run.trigger]}`],
    ['Lateness', latenessOf(run)],
    ['Duration', durationOf(visit, run)],
    ['Status or exit code', run.code !== null && String(run.code)],
    ['Run id', html`<code>${run.id}</code>`],
  ]);
  const silence = run.endedAt ? 'It wrote no output.' : 'Its output appears when it ends.';
  return html`<section class="card"><h2>${run.attempt > 0 ? `Attempt ${run.attempt}` : 'Not started'}</h2>${details}${text('Error', run.error)}${text('Output', run.output) || html`<p class="aside">${silence}</p>`}</section>`;
}

export async function runPage(visit: Visit): Promise<Page> {
  const { cron, query } = visit;
  const id = query.get('id') ?? '';
  const jobId = query.get('job');
  const { items, pager } = await paged(visit, (paging) => cron.runs({ ...paging, id, jobId }), {
    size: SHOWN_ATTEMPTS,
  });
  const [latest] = items;
  if (!latest) throw new Refused(404, `The history no longer has a run "${id}".`);
  const job = jobId !== null && (await cron.job(jobId));
  const cancel = jobId === null ? 'cancelTask' : 'cancelRun';
  return {
    title: `Run of ${jobId ?? clip(latest.description || id, 80)}`,
    section: 'history',
    tools: html`${latest.status === 'running' && button(visit, cancel, 'Cancel run', jobId ?? id, 'danger')}${job && html`<a class="button" href="${link('job', { id: jobId })}">See the job</a>`}`,
    body: html`${items.map((run) => attempt(visit, run))}${pager}`,
  };
}
