// The queue by handler: its counts, its limits and what they hold back.

import { counted, relativeTime, TASK_STATES } from '../../format.js';
import type { QueueSummary } from '../../index.js';
import type { PageContext } from '../context.js';
import { kindOf, nameOfKind, queueLink, STATES, type TaskState } from '../task-filter.js';
import { small } from '../ui/elements.js';
import { type Content, html } from '../ui/html.js';
import { table } from '../ui/table.js';

function countLink(summary: QueueSummary, state: TaskState): Content {
  const count = summary[state];
  if (count === 0) return html`<span class="none">0</span>`;
  const words = count === undefined ? 'Show' : counted(count);
  const href = queueLink({ ...summary, state });
  const label = `${words} ${state}: ${nameOfKind(summary)}`;
  const look = state === 'failed' && 'error';
  return html`<a href="${href}" class="${look}" aria-label="${label}">${words}</a>`;
}

function limitOf({ status }: PageContext, { limit, heldUntil, running }: QueueSummary): Content {
  if (!limit) return html`<span class="none">None</span>`;
  const { concurrency, rate } = limit;
  const parts = [concurrency && `${counted(concurrency)} at once`, rate && `rate ${rate}`];
  const hold = heldUntil
    ? `Rate used up. The next may start ${relativeTime(heldUntil, status.now)}`
    : running >= (concurrency ?? Infinity) && 'As many are running as may';
  return [parts.filter(Boolean).join(', '), small(hold, 'override')];
}

export function summaryTable(context: PageContext, summaries: QueueSummary[]): Content {
  if (summaries.length === 0) return null;
  const states = STATES.filter((state) => state !== 'spilled' || context.status.tasks.spilled > 0);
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
