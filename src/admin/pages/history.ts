import { RUN_STATUSES } from '../../format.js';
import { FAILURES } from '../../tools.js';
import { runTable } from '../components/run-table.js';
import { type FormValues, filterOf, here, type Page, type PageContext } from '../context.js';
import { asChoices, Form } from '../forms/form.js';
import { HttpError } from '../http-error.js';
import { hiddenInput } from '../ui/buttons.js';
import { emptyState } from '../ui/elements.js';
import { type Html, html, link } from '../ui/html.js';
import { paged } from '../ui/paging.js';
import { timeTag } from '../ui/times.js';

/** With more jobs than this, a name is typed and not chosen. */
const LISTED_JOBS = 50;

type Period = { since: Date; until: Date };

/** The timeline links to the runs that share a mark by their period, in epoch milliseconds. */
function periodOf({ query }: PageContext): Period | null {
  if (!query.has('since') && !query.has('until')) return null;
  const timeOf = (name: string) => {
    const text = query.get(name) ?? '';
    if (/^\d{1,14}$/.test(text)) return new Date(Number(text));
    throw new HttpError(400, 'A period needs "since" and "until", in milliseconds since 1970.');
  };
  return { since: timeOf('since'), until: timeOf('until') };
}

function periodNote(context: PageContext, { since, until }: Period): Html {
  const [from, to] = [since, until].map((at) => timeTag(at, context.status));
  const anyTime = here(context, { since: null, until: null, offset: null });
  return html`<p class="aside">
    Only runs that started from ${from} to ${to}. <a href="${anyTime}">Show any time</a>
  </p>`;
}

async function filterForm({ cron, status }: PageContext, values: FormValues): Promise<Html> {
  const form = new Form(values);
  const jobs = status.jobs <= LISTED_JOBS ? await cron.jobs() : null;
  // A removed job keeps its history, so the chosen name may not be among the jobs.
  const names = jobs && new Set([...jobs.map(({ id }) => id), ...(values.job ? [values.job] : [])]);
  const jobControl = names
    ? form.select('job', 'Job', [['', 'Any job'], ...asChoices(names)])
    : form.text('job', 'Job', { example: 'Any job' });
  return html`<form class="filters">
    ${hiddenInput('page', 'history')}
    ${form.select('of', 'Runs of', { '': 'Jobs and tasks', tasks: 'Tasks only' })}
    ${jobControl}
    ${form.select('status', 'Status', { '': 'Any status', ...RUN_STATUSES })}
    <button>Filter</button>
  </form>`;
}

function noRuns(isFiltered: boolean): Html {
  if (isFiltered)
    return emptyState('No run matches', html`<a href="${link('history')}">Show all runs</a>`);
  const jobs = html`<a href="${link('jobs')}">the jobs</a>`;
  return emptyState(
    'Nothing has run yet',
    html`A job runs at the first visit after its slot. You can also run one now, from ${jobs}.`,
  );
}

export async function historyPage(context: PageContext): Promise<Page> {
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
  const [{ items, pager }, filters] = await Promise.all([
    paged(context, (paging) => cron.runs({ ...paging, ...filter })),
    filterForm(context, { status, of, job }),
  ]);
  const isFiltered = Boolean(status || of || job || period);
  return {
    title: 'History',
    section: 'history',
    isLive: items.some((run) => run.status === 'running'),
    body: [
      filters,
      period && periodNote(context, period),
      items.length > 0 ? [runTable(context, items), pager] : noRuns(isFiltered),
    ],
  };
}
