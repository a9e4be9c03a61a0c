import { RUN_STATUSES } from '../../format.js';
import { FAILURES } from '../../tools.js';
import { empty, hidden, paged, timeTag } from '../components.js';
import { filterOf, here, type PageContext } from '../context.js';
import { asChoices, Form } from '../forms/form.js';
import { html, link } from '../html.js';
import type { LivePage } from '../live.js';
import { runTable } from '../runs.js';
import { HttpError } from '../types.js';

/** With more jobs than this, a name is typed and not chosen. */
const LISTED_JOBS = 50;

/** The timeline links to the runs that share a mark by their period, in epoch milliseconds. */
function periodOf({ query }: PageContext): { since: Date; until: Date } | null {
  if (!query.has('since') && !query.has('until')) return null;
  const timeOf = (name: string) => {
    const text = query.get(name) ?? '';
    if (/^\d{1,14}$/.test(text)) return new Date(Number(text));
    throw new HttpError(400, 'A period needs "since" and "until", in milliseconds since 1970.');
  };
  return { since: timeOf('since'), until: timeOf('until') };
}

export async function historyPage(context: PageContext): Promise<LivePage> {
  const { cron, query } = context;
  const status = filterOf(context, 'status', RUN_STATUSES);
  const of = filterOf(context, 'of', { tasks: true });
  const job = (!of && query.get('job')) || undefined;
  const period = periodOf(context);
  const filter = {
    ...period,
    status: status === 'failed' ? FAILURES : status,
    jobId: of ? null : job,
  };
  const [{ items, pager }, jobs] = await Promise.all([
    paged(context, (paging) => cron.runs({ ...paging, ...filter })),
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
    status || of || job || period
      ? empty('No run matches', html`<a href="${link('history')}">Show all runs</a>`)
      : empty(
          'Nothing has run yet',
          html`A job runs at the first visit after its slot. You can also run one now, from <a href="${link('jobs')}">the jobs</a>.`,
        );
  const within =
    period &&
    html`<p class="aside">Only runs that started from ${timeTag(period.since, context.status)} to ${timeTag(period.until, context.status)}. <a href="${here(context, { since: null, until: null, offset: null })}">Show any time</a></p>`;
  const isLive = items.some((run) => run.status === 'running');
  const body = html`${filters}${within}${items.length > 0 ? [runTable(context, items), pager] : nothing}`;
  return { title: 'History', section: 'history', isLive, body };
}
