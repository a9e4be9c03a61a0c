import { currentRunOfTask, progressOfTask } from '../../current-run.js';
import { counted, TASK_STATES } from '../../format.js';
import type { QueuedTask, QueueSummary } from '../../index.js';
import { PRIORITY_LABELS } from '../../tools.js';
import { heldUntilOf, isQueueBusy } from '../activity.js';
import { progressSummary } from '../components/progress.js';
import { summaryTable } from '../components/queue-summary.js';
import { dueOf, groupLink, nameOfTask, taskBadge, taskButtons } from '../components/task.js';
import type { Page, PageContext } from '../context.js';
import { Form } from '../forms/form.js';
import {
  kindOf,
  nameOfKind,
  type QueueFilter,
  queueLink,
  STATES,
  scopeInWords,
  type TaskState,
  taskFilterOf,
} from '../task-filter.js';
import { hiddenInput, linkButton } from '../ui/buttons.js';
import { clip, emptyState, small, tab, tabs } from '../ui/elements.js';
import { type Html, html, link } from '../ui/html.js';
import { type Paging, paged } from '../ui/paging.js';
import { type Row, table } from '../ui/table.js';
import { timeCell } from '../ui/times.js';

const HEADINGS = ['Task', 'Priority', 'Added', 'Due', 'Attempts', 'Actions'];
const HINTS: Record<TaskState, string> = {
  waiting:
    'Tasks wait here for their time, their group, their handler’s limit or the end of other runs.',
  running: 'A task is listed here while it runs.',
  spilled: 'Tasks spill to the pickup folder while the queue is at its size limit.',
  failed: 'A task with no retry left stays here until you retry or cancel it.',
};

async function row(context: PageContext, task: QueuedTask, all: QueueSummary[]): Promise<Row> {
  const { id, action, error, cancelling } = task;
  const progress = progressOfTask(task, await currentRunOfTask(context.cron, task));
  const badge = taskBadge(context, task);
  const group = groupLink(task);
  const cells = [
    [
      html`<a href="${link('task', { id })}">${nameOfTask(task)}</a>`,
      badge && [' ', badge],
      small(task.description && clip(action.text, 80)),
      small(id),
      progressSummary(progress),
      small(error && !cancelling && clip(error), 'error'),
    ],
    [PRIORITY_LABELS[task.priority], small(group && ['Group: ', group])],
    timeCell(task.addedAt, context.status),
    dueOf(context, task, heldUntilOf(all, task)),
    task.attempt,
    taskButtons(context, task),
  ];
  return { key: id, cells };
}

const matching = (summaries: QueueSummary[], filter: QueueFilter) =>
  summaries.filter((summary) => [undefined, kindOf(summary)].includes(kindOf(filter)));

/** How many tasks match. Undefined for a handler's spilled tasks, if there are too many to read. */
async function countIn(context: PageContext, filter: QueueFilter, summaries: QueueSummary[]) {
  const { state, group } = filter;
  const kind = kindOf(filter);
  if (group !== undefined) return context.cron.countTasks(filter);
  const areSpillsRead = summaries.some(({ spilled }) => spilled !== undefined);
  if (state === 'spilled' && !areSpillsRead) return kind ? undefined : context.status.tasks.spilled;
  return matching(summaries, filter).reduce((sum, summary) => sum + (summary[state] ?? 0), 0);
}

function filterForm(filter: QueueFilter, summaries: QueueSummary[]): Html {
  const kind = kindOf(filter);
  const kinds = [...summaries, ...(kind ? [filter] : [])];
  const choices = new Map(kinds.map((one) => [`${kindOf(one)}`, nameOfKind(one)]));
  const form = new Form({ kind, group: filter.group });
  return html`<form class="filters">
    ${hiddenInput('page', 'queue')}
    ${hiddenInput('state', filter.state)}
    ${form.select('kind', 'Handler', [['', 'Any handler'], ...choices])}
    ${form.text('group', 'Group', { example: 'Any group' })}
    <button>Filter</button>
  </form>`;
}

const buttonsForAll = (filter: QueueFilter) =>
  html`<div class="buttons">
    ${filter.state === 'failed' && linkButton('Retry all…', queueLink(filter, 'retry-all'))}
    ${linkButton('Cancel all…', queueLink(filter, 'cancel-all'), 'danger')}
  </div>`;

export async function queuePage(context: PageContext): Promise<Page> {
  const filter = taskFilterOf(context);
  const { state } = filter;
  const summaries = await context.health.queue();
  const counts = await Promise.all(
    STATES.map((state) => countIn(context, { ...filter, state }, summaries)),
  );
  const list = (paging: Paging) => context.cron.tasks({ ...paging, ...filter });
  const { items, pager } = await paged(context, list, { total: counts[STATES.indexOf(state)] });
  const rows = await Promise.all(items.map((task) => row(context, task, summaries)));
  const states = STATES.map((name, index) => {
    const count = counts[index];
    const text = html`${TASK_STATES[name]}${count !== undefined && html` <b>${counted(count)}</b>`}`;
    return tab(text, queueLink({ ...filter, state: name }), name === state);
  });
  const scope = scopeInWords(filter);
  const history = html`<a href="${link('history', { of: 'tasks' })}">the history</a>`;
  const nothing = emptyState(
    `No ${state} tasks${scope}`,
    html`${HINTS[state]} Finished tasks are in ${history}.`,
  );
  return {
    title: 'Queue',
    section: 'queue',
    isLive: await isQueueBusy(context, summaries),
    buttons: linkButton('Submit a task', link('submit'), 'primary'),
    body: [
      summaryTable(context, matching(summaries, filter)),
      (summaries.length > 0 || scope) && filterForm(filter, summaries),
      html`<div class="heading" data-key="states">
        ${tabs('State', states)}${rows.length > 0 && buttonsForAll(filter)}
      </div>`,
      rows.length > 0 ? [table('Tasks', HEADINGS, rows), pager] : nothing,
    ],
  };
}
