import { advanceOfTask, currentRunOfTask } from '../../current-run.js';
import { counted, TASK_STATES } from '../../format.js';
import type { QueuedTask, QueueSummary } from '../../index.js';
import { PRIORITY_LABELS } from '../../tools.js';
import { advanceSummary } from '../advance.js';
import {
  clip,
  empty,
  hidden,
  type Paging,
  paged,
  type Row,
  tab,
  table,
  tabs,
  timeCell,
} from '../components.js';
import type { PageContext } from '../context.js';
import { Form } from '../forms/form.js';
import { type Html, html, link } from '../html.js';
import { heldUntilOf, isQueueBusy, type LivePage } from '../live.js';
import { summaryTable } from '../queue-summary.js';
import { dueOf, groupLink, nameOfTask, taskBadge, taskButtons } from '../task-components.js';
import {
  kindOf,
  nameOfKind,
  type QueueFilter,
  queueLink,
  scopeInWords,
  taskFilterOf,
} from '../task-filter.js';

type State = QueuedTask['state'];

const STATES = Object.keys(TASK_STATES) as State[];
const HEADINGS = ['Task', 'Priority', 'Added', 'Due', 'Attempts', 'Actions'];
const HINTS: Record<State, string> = {
  waiting: 'Tasks wait here for their time, their group, their handler’s limit or a free place.',
  running: 'A task is listed here while it runs.',
  spilled: 'Tasks spill to the pickup folder while the queue is at its size limit.',
  failed: 'A task with no retry left stays here until you retry or cancel it.',
};

async function row(context: PageContext, task: QueuedTask, all: QueueSummary[]): Promise<Row> {
  const { id, action, error, cancelling } = task;
  const advance = advanceOfTask(task, await currentRunOfTask(context.cron, task));
  const badge = taskBadge(context, task);
  const group = groupLink(task);
  const cells = [
    html`<a href="${link('task', { id })}">${nameOfTask(task)}</a>${badge && html` ${badge}`}${task.description && html`<small>${clip(action.text, 80)}</small>`}<small>${id}</small>${advanceSummary(advance)}${error && !cancelling && html`<small class="error">${clip(error)}</small>`}`,
    html`${PRIORITY_LABELS[task.priority]}${group && html`<small>Group: ${group}</small>`}`,
    timeCell(task.addedAt, context.status),
    dueOf(context, task, heldUntilOf(all, task)),
    task.attempt,
    taskButtons(context, task),
  ];
  return { key: id, cells };
}

const matching = (summaries: QueueSummary[], filter: QueueFilter) =>
  summaries.filter((summary) => [undefined, kindOf(summary)].includes(kindOf(filter)));

/** Undefined for more spilled tasks than the summaries have read. */
async function countIn(context: PageContext, filter: QueueFilter, summaries: QueueSummary[]) {
  const { state, group } = filter;
  const kind = kindOf(filter);
  if (group !== undefined) return context.cron.countTasks(filter);
  const areSpillsRead = summaries.some(({ spilled }) => spilled !== undefined);
  if (state === 'spilled' && !areSpillsRead) return kind ? undefined : context.status.tasks.spilled;
  return matching(summaries, filter).reduce((sum, summary) => sum + (summary[state] ?? 0), 0);
}

function filters(filter: QueueFilter, summaries: QueueSummary[]): Html {
  const kind = kindOf(filter);
  const kinds = [...summaries, ...(kind ? [filter] : [])];
  const choices = new Map(kinds.map((one) => [`${kindOf(one)}`, nameOfKind(one)]));
  const form = new Form({ kind, group: filter.group });
  return html`<form class="filters">${hidden('page', 'queue')}${hidden('state', filter.state)}
${form.select('kind', 'Handler', [['', 'Any handler'], ...choices])}
${form.text('group', 'Group', { example: 'Any group' })}
<button>Filter</button></form>`;
}

const buttonsForAll = (filter: QueueFilter) =>
  html`<div class="buttons">${filter.state === 'failed' && html`<a class="button" href="${queueLink(filter, 'retry-all')}">Retry all…</a>`}<a class="button danger" href="${queueLink(filter, 'cancel-all')}">Cancel all…</a></div>`;

export async function queuePage(context: PageContext): Promise<LivePage> {
  const filter = taskFilterOf(context);
  const { state } = filter;
  const summaries = await context.cron.queue();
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
  const nothing = empty(
    `No ${state} tasks${scope}`,
    html`${HINTS[state]} Finished tasks are in <a href="${link('history', { of: 'tasks' })}">the history</a>.`,
  );
  return {
    title: 'Queue',
    section: 'queue',
    isLive: await isQueueBusy(context, summaries),
    tools: html`<a class="button primary" href="${link('submit')}">Submit a task</a>`,
    body: html`${summaryTable(context, matching(summaries, filter))}${(summaries.length > 0 || scope) && filters(filter, summaries)}
<div class="heading" data-key="states">${tabs('State', states)}${rows.length > 0 && buttonsForAll(filter)}</div>
${rows.length > 0 ? [table('Tasks', HEADINGS, rows), pager] : nothing}`,
  };
}
