import type { QueuedTask } from '../../index.js';
import { count } from '../clock.js';
import { PRIORITIES } from '../forms/policy.js';
import { type Content, html, link } from '../html.js';
import { button, clip, empty, paged, table, tabs } from '../parts.js';
import { filterOf, type Page, type Visit } from '../visit.js';

const STATES: Record<QueuedTask['state'], [label: string, whenEmpty: string]> = {
  waiting: ['Waiting', 'Tasks wait here for their time, their group or a free place.'],
  running: ['Running', 'A task is listed here while it runs.'],
  spilled: ['Spilled', 'Tasks spill to the pickup folder while the queue is at its size limit.'],
  failed: ['Failed', 'A task with no retry left stays here until you retry or cancel it.'],
};

const DUE = {
  waiting: 'Now',
  running: 'Started',
  spilled: 'When there is room',
  failed: 'If retried',
};

function row(visit: Visit, task: QueuedTask): Content[] {
  const { id, state, action, runAt, error } = task;
  const isDelayed = state === 'waiting' && runAt !== null && runAt.getTime() > visit.clock.now;
  const name = clip(task.description || action.text, 120);
  return [
    html`${task.attempt > 0 ? html`<a href="${link('run', { id })}">${name}</a>` : name}${task.description && html`<small>${clip(action.text, 80)}</small>`}<small>${id}</small>${error && html`<small class="error">${clip(error)}</small>`}`,
    html`${PRIORITIES[task.priority]}${task.group !== null && html`<small>Group: ${task.group}</small>`}`,
    visit.clock.both(task.addedAt),
    isDelayed ? visit.clock.both(runAt) : DUE[state],
    task.attempt,
    html`${state === 'failed' && button(visit, 'retryTask', 'Retry', id)}${isDelayed && button(visit, 'retryTask', 'Run now', id)}${button(visit, 'cancelTask', 'Cancel', id, 'danger')}`,
  ];
}

export async function queuePage(visit: Visit): Promise<Page> {
  const { tasks } = visit.status;
  const state = filterOf(visit, 'state', STATES) ?? 'waiting';
  const { items, pager } = await paged(visit, (paging) => visit.cron.tasks({ ...paging, state }), {
    total: tasks[state],
  });
  const states = (Object.keys(STATES) as QueuedTask['state'][]).map(
    (name): [Content, string, boolean] => [
      html`${STATES[name][0]} <b>${count(tasks[name])}</b>`,
      link('queue', { state: name }),
      name === state,
    ],
  );
  const headings = ['Task', 'Priority', 'Added', 'Due', 'Attempts', 'Actions'];
  const rows = items.map((task) => row(visit, task));
  const nothing = empty(
    `No ${state} tasks`,
    html`${STATES[state][1]} Finished tasks are in <a href="${link('history', { of: 'tasks' })}">the history</a>.`,
  );
  return {
    title: 'Queue',
    section: 'queue',
    tools: html`<a class="button primary" href="${link('submit')}">Submit a task</a>`,
    body: html`${tabs('State', states)}${rows.length > 0 ? [table('Tasks', headings, rows), pager] : nothing}`,
  };
}
