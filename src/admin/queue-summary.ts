// The queue by handler: its counts, its limits and what they hold back.
import { counted, relativeTime, TASK_STATES } from '../format.js';
import type { QueuedTask, QueueSummary } from '../index.js';
import { table } from './components.js';
import type { PageContext } from './context.js';
import { type Content, html } from './html.js';
import { kindOf, nameOfKind, queueLink } from './task-filter.js';

type State = QueuedTask['state'];

function countLink(summary: QueueSummary, state: State): Content {
  const count = summary[state];
  if (count === 0) return html`<span class="none">0</span>`;
  const words = count === undefined ? 'Show' : counted(count);
  return html`<a href="${queueLink({ ...summary, state })}" class="${state === 'failed' && 'error'}" aria-label="${words} ${state}: ${nameOfKind(summary)}">${words}</a>`;
}

function limitOf({ status }: PageContext, { limit, heldUntil, running }: QueueSummary): Content {
  if (!limit) return html`<span class="none">None</span>`;
  const { concurrency, rate } = limit;
  const parts = [concurrency && `${counted(concurrency)} at once`, rate && `rate ${rate}`];
  const hold = heldUntil
    ? `Rate used up. The next may start ${relativeTime(heldUntil, status.now)}`
    : running >= (concurrency ?? Infinity) && 'All its places are taken';
  return html`${parts.filter(Boolean).join(', ')}${hold && html`<small class="override">${hold}</small>`}`;
}

export function summaryTable(context: PageContext, summaries: QueueSummary[]): Content {
  if (summaries.length === 0) return null;
  const states = (Object.keys(TASK_STATES) as State[]).filter(
    (state) => state !== 'spilled' || context.status.tasks.spilled > 0,
  );
  const rows = summaries.map((summary) => ({
    key: `${kindOf(summary)}`,
    cells: [
      nameOfKind(summary),
      ...states.map((state) => countLink(summary, state)),
      limitOf(context, summary),
    ],
  }));
  const headings = ['Handler', ...states.map((state) => TASK_STATES[state]), 'Limit'];
  return table('By handler', headings, rows);
}
