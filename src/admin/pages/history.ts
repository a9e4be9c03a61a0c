import { stripVTControlCharacters } from 'node:util';
import { currentRun } from '../../current-run.js';
import { isRetried, RUN_STATUSES, TRIGGERS } from '../../format.js';
import type { Run } from '../../index.js';
import { progressBar, stepList } from '../advance.js';
import { button, clip, empty, facts, hidden, paged, timeTag } from '../components.js';
import { filterOf, type Page, type PageContext } from '../context.js';
import { asChoices, Form } from '../forms/form.js';
import { type Html, html, link } from '../html.js';
import {
  durationOf,
  goesOn,
  latenessOf,
  runTable,
  STATUS_TONES,
  statusBadge,
  whySuspended,
} from '../runs.js';
import { HttpError } from '../types.js';

/** With more jobs than this, a name is typed and not chosen. */
const LISTED_JOBS = 50;
const SHOWN_ATTEMPTS = 10;

export async function historyPage(context: PageContext): Promise<Page> {
  const { cron, query } = context;
  const status = filterOf(context, 'status', RUN_STATUSES);
  const of = filterOf(context, 'of', { tasks: true });
  const job = (!of && query.get('job')) || undefined;
  const [{ items, pager }, jobs] = await Promise.all([
    paged(context, (paging) => cron.runs({ ...paging, status, jobId: of ? null : job })),
    context.status.jobs <= LISTED_JOBS ? cron.jobs() : null,
  ]);
  const form = new Form({ status, of, job });
  // A removed job keeps its history.
  const names = jobs && new Set([...jobs.map(({ id }) => id), ...(job ? [job] : [])]);
  const filters = html`<form class="filters">${hidden('page', 'history')}
${form.select('of', 'Runs of', { '': 'Jobs and tasks', tasks: 'Tasks only' })}
${names ? form.select('job', 'Job', [['', 'Any job'], ...asChoices(names)]) : form.text('job', 'Job', { example: 'Any job' })}
${form.select('status', 'Status', { '': 'Any status', ...RUN_STATUSES })}
<button>Filter</button></form>`;
  const nothing =
    status || of || job
      ? empty('No run matches', html`<a href="${link('history')}">Show all runs</a>`)
      : empty(
          'Nothing has run yet',
          html`A job runs at the first visit after its slot. You can also run one now, from <a href="${link('jobs')}">the jobs</a>.`,
        );
  const body = html`${filters}${items.length > 0 ? [runTable(context, items), pager] : nothing}`;
  return { title: 'History', section: 'history', body };
}

/** The line break after the tag is there because a parser drops the first one. */
const text = (title: string, content: string | null) =>
  content && html`<h3>${title}</h3><pre>\n${stripVTControlCharacters(content)}</pre>`;

function retryOf(run: Run): string | false {
  if (isRetried(run)) return 'Another attempt follows this one';
  return STATUS_TONES[run.status] === 'bad' && 'No attempt follows by itself';
}

function attempt(context: PageContext, run: Run, isCurrent: boolean): Html {
  const { status } = context;
  const details = facts([
    ['Status', [statusBadge(run), whySuspended(context, run)]],
    ['Next attempt', isCurrent && goesOn(context, run)],
    ['Progress', progressBar(run)],
    ['Steps', stepList(run)],
    ['Retry', retryOf(run)],
    ['Due', timeTag(run.scheduledAt, status)],
    ['Started', html`${timeTag(run.startedAt, status)}, by ${TRIGGERS[run.trigger]}`],
    ['Lateness', latenessOf(run)],
    ['Duration', durationOf(context, run)],
    ['Status or exit code', run.code !== null && String(run.code)],
    ['Run id', html`<code>${run.id}</code>`],
  ]);
  const silence = run.endedAt ? 'It wrote no output.' : 'Its output appears when it ends.';
  return html`<section class="card"><h2>${run.attempt > 0 ? `Attempt ${run.attempt}` : 'Not started'}</h2>${details}${text('Error', run.error)}${text('Stack', run.stack)}${text('Output', run.output) || html`<p class="aside">${silence}</p>`}</section>`;
}

export async function runPage(context: PageContext): Promise<Page> {
  const { cron, query } = context;
  const id = query.get('id') ?? '';
  const jobId = query.get('job');
  const { items, pager } = await paged(context, (paging) => cron.runs({ ...paging, id, jobId }), {
    size: SHOWN_ATTEMPTS,
  });
  const [latest] = items;
  if (!latest) throw new HttpError(404, `The history no longer has a run "${id}".`);
  const job = jobId !== null && (await cron.job(jobId));
  const current = jobId === null || job ? await currentRun(cron, jobId, id) : null;
  const cancel = jobId === null ? 'cancelTask' : 'cancelRun';
  return {
    title: `Run of ${jobId ?? clip(latest.description || id, 80)}`,
    section: 'history',
    tools: html`${current && button(context, cancel, 'Cancel run', jobId ?? id, 'danger')}${job && html`<a class="button" href="${link('job', { id: jobId })}">See the job</a>`}`,
    body: html`${items.map((run) => attempt(context, run, run.attempt === current?.attempt))}${pager}`,
  };
}
