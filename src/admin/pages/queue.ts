import { advanceOfTask, currentRunOfTask, sleepsUntil } from '../../current-run.js';
import { counted, TASK_STATES } from '../../format.js';
import type { QueuedTask } from '../../index.js';
import { PRIORITY_LABELS } from '../../tools.js';
import { advanceSummary, suspendedBadge } from '../advance.js';
import {
  button,
  clip,
  empty,
  type Paging,
  paged,
  tab,
  table,
  tabs,
  timeCell,
} from '../components.js';
import { filterOf, type Page, type PageContext } from '../context.js';
import { type Content, html, link } from '../html.js';

const STATES: Record<QueuedTask['state'], { due: string; hint: string }> = {
  waiting: {
    due: 'Now',
    hint: 'Tasks wait here for their time, their group, their handler’s limit or a free place.',
  },
  running: { due: 'Started', hint: 'A task is listed here while it runs.' },
  spilled: {
    due: 'When there is room',
    hint: 'Tasks spill to the pickup folder while the queue is at its size limit.',
  },
  failed: {
    due: 'If retried',
    hint: 'A task with no retry left stays here until you retry or cancel it.',
  },
};

async function row(context: PageContext, task: QueuedTask): Promise<Content[]> {
  const { now } = context.status;
  const { id, state, action, runAt, error } = task;
  const isDelayed = state === 'waiting' && runAt !== null && runAt > now;
  const current = await currentRunOfTask(context.cron, task);
  const suspended = suspendedBadge(task, now);
  // A long sleep can outlast its attempt's entry in the history.
  const hasRunPage = task.suspendedBy ? current !== null : task.attempt > 0;
  const name = clip(task.description || action.text, 120);
  return [
    html`${hasRunPage ? html`<a href="${link('run', { id })}">${name}</a>` : name}${suspended && html` ${suspended}`}${task.description && html`<small>${clip(action.text, 80)}</small>`}<small>${id}</small>${advanceSummary(advanceOfTask(task, current))}${error && html`<small class="error">${clip(error)}</small>`}`,
    html`${PRIORITY_LABELS[task.priority]}${task.group !== null && html`<small>Group: ${task.group}</small>`}`,
    timeCell(task.addedAt, context.status),
    isDelayed ? timeCell(runAt, context.status) : STATES[state].due,
    task.attempt,
    html`${state === 'failed' && button(context, 'retryTask', 'Retry', id)}${isDelayed && !sleepsUntil(task, now) && button(context, 'retryTask', 'Run now', id)}${button(context, 'cancelTask', 'Cancel', id, 'danger')}`,
  ];
}

export async function queuePage(context: PageContext): Promise<Page> {
  const { tasks } = context.status;
  const state = filterOf(context, 'state', STATES) ?? 'waiting';
  const list = (paging: Paging) => context.cron.tasks({ ...paging, state });
  const { items, pager } = await paged(context, list, { total: tasks[state] });
  const states = Object.entries(TASK_STATES).map(([name, label]) => {
    const text = html`${label} <b>${counted(tasks[name as typeof state])}</b>`;
    return tab(text, link('queue', { state: name }), name === state);
  });
  const headings = ['Task', 'Priority', 'Added', 'Due', 'Attempts', 'Actions'];
  const rows = await Promise.all(items.map((task) => row(context, task)));
  const nothing = empty(
    `No ${state} tasks`,
    html`${STATES[state].hint} Finished tasks are in <a href="${link('history', { of: 'tasks' })}">the history</a>.`,
  );
  return {
    title: 'Queue',
    section: 'queue',
    tools: html`<a class="button primary" href="${link('submit')}">Submit a task</a>`,
    body: html`${tabs('State', states)}${rows.length > 0 ? [table('Tasks', headings, rows), pager] : nothing}`,
  };
}
