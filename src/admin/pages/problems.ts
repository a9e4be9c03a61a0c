import { capitalized, counted } from '../../format.js';
import type { Problem } from '../../index.js';
import { formatProblem } from '../../tools.js';
import { dismissButton } from '../components/failures.js';
import type { Page, PageContext } from '../context.js';
import { askFirst, button } from '../ui/buttons.js';
import { badge, clip, emptyState } from '../ui/elements.js';
import { type Content, type Html, html, link } from '../ui/html.js';
import { type Paging, paged } from '../ui/paging.js';

const SHOWN_OF_A_KIND = 2;

/** A failing job's buttons are on its own page, which shows what they would give up. */
function buttonsFor(context: PageContext, { kind, jobId = '', file = '' }: Problem): Content {
  if (kind === 'skipped' || kind === 'crashed') return dismissButton(context, jobId);
  return (
    kind === 'moved' && [
      askFirst(
        'Take over…',
        'Its jobs, tasks and history become this site’s, and what is due in it will run. This cannot be undone.',
        button(context, 'takeOverStore', 'Yes, take over', file, 'primary'),
        file,
      ),
      askFirst(
        'Dismiss…',
        'Nothing in it will run here, and it is not reported again. Its files stay.',
        button(context, 'dismissStore', 'Yes, dismiss', file, 'danger'),
        file,
      ),
    ]
  );
}

function item(context: PageContext, problem: Problem, most: number): Html {
  const { level, kind, jobId, file } = problem;
  const label = kind === 'traffic' ? 'Thin traffic' : capitalized(kind);
  // A job whose definition is broken may have no page.
  const job = jobId !== undefined && kind !== 'definition' && link('job', { id: jobId });
  // The queue's warning is of failed tasks, and its errors are of waiting ones.
  const state = level === 'warning' ? 'failed' : 'waiting';
  const href = job || (kind === 'queue' && !file && link('queue', { state }));
  const buttons = buttonsFor(context, problem);
  const choices = buttons && html`<span></span><div class="buttons remedies">${buttons}</div>`;
  const details = href && html`<a href="${href}">${job ? 'See the job' : 'See the queue'}</a>`;
  return html`<li data-key="${kind} ${jobId} ${file}">
    <span>
      ${badge(level === 'error' ? 'bad' : 'warn', label)}<span class="unseen"> ${level}:</span>
    </span>
    <p><span>${clip(formatProblem(problem), most)}</span> ${details}</p>
    ${choices}
  </li>`;
}

/** The first few of each kind, so that a flood of one kind hides no other. */
export function problemSummary(context: PageContext, problems: Problem[]): Html {
  const groups = [...new Set(problems.map(({ kind }) => kind))].map((kind) => {
    const all = problems.filter((problem) => problem.kind === kind);
    const more = all.length - SHOWN_OF_A_KIND;
    const rest = html`<a href="${link('problems', { kind })}">${counted(more)} more of this kind</a>`;
    return [
      all.slice(0, SHOWN_OF_A_KIND).map((problem) => item(context, problem, 400)),
      more > 0 && html`<li><span></span><p>${rest}</p></li>`,
    ];
  });
  return html`<section class="card" data-key="problems">
    <h2>Needs attention</h2>
    <ul class="problems">${groups}</ul>
  </section>`;
}

export async function problemsPage(context: PageContext): Promise<Page> {
  const problems = await context.health.problems(context.status);
  const kind = context.query.get('kind');
  const all = problems.filter((problem) => !kind || problem.kind === kind);
  const list = ({ offset, limit }: Paging) => all.slice(offset, offset + limit);
  const { items, pager } = await paged(context, list, { total: all.length });
  const rows = items.map((problem) => item(context, problem, 2000));
  const body =
    items.length > 0
      ? html`<div class="card"><ul class="problems">${rows}</ul></div>${pager}`
      : emptyState('Nothing to report', html`<a href="${link('overview')}">Go to the overview</a>`);
  return { title: 'Problems', section: 'overview', body };
}
