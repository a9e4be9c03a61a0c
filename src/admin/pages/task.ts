import { currentRunOfTask, progressOfTask } from '../../current-run.js';
import { TASK_STATES } from '../../format.js';
import type { TaskDetails } from '../../index.js';
import { PRIORITY_LABELS } from '../../tools.js';
import { heldUntilOf, isTaskBusy } from '../activity.js';
import { progressSummary } from '../components/progress.js';
import { argumentsAsText, isRevealed, revealLink } from '../components/reveal.js';
import { runTable } from '../components/run-table.js';
import { dueOf, groupLink, nameOfTask, taskBadge, taskButtons } from '../components/task.js';
import type { Page, PageContext } from '../context.js';
import { HttpError } from '../http-error.js';
import type { TaskState } from '../task-filter.js';
import { badge, clip, emptyState, facts, type Tone, textBlock } from '../ui/elements.js';
import { type Content, html, link } from '../ui/html.js';
import { timeCell } from '../ui/times.js';

const LATEST_ATTEMPTS = 10;
const TONES: Record<TaskState, Tone> = {
  waiting: 'plain',
  running: 'info',
  spilled: 'plain',
  failed: 'bad',
};

function secrets(context: PageContext, { args, url }: TaskDetails): Content {
  const parts = [url !== null && 'whole address', args !== undefined && 'arguments'];
  const what = parts.filter(Boolean).join(' and the ');
  const shown = isRevealed(context) && [
    textBlock('Address', url),
    args !== undefined && textBlock('Arguments', argumentsAsText(args)),
  ];
  return what && [revealLink(context, what), shown];
}

async function details(
  context: PageContext,
  task: TaskDetails,
  heldUntil: Date | null,
): Promise<Content> {
  const { id, state, description, action, cancelling } = task;
  const list = facts([
    ['State', taskBadge(context, task) || badge(TONES[state], TASK_STATES[state])],
    ['Progress', progressSummary(progressOfTask(task, await currentRunOfTask(context.cron, task)))],
    ['Does', html`<code>${clip(action.text, 2000)}</code>`],
    ['Description', description !== nameOfTask(task) && clip(description, 2000)],
    ['Id', html`<code>${id}</code>`],
    ['Priority', PRIORITY_LABELS[task.priority]],
    ['Group', groupLink(task)],
    ['Added', timeCell(task.addedAt, context.status)],
    ['Due', dueOf(context, task, heldUntil)],
    ['Attempts', String(task.attempt)],
  ]);
  const error = !cancelling && [
    textBlock('Last error', task.error),
    textBlock('Stack', task.stack),
  ];
  return html`<section class="card">
    <h2>Details</h2>
    ${list}${secrets(context, task)}${error}
  </section>`;
}

export async function taskPage(context: PageContext): Promise<Page> {
  const { cron, query } = context;
  const id = query.get('id') ?? '';
  const task = await cron.task(id);
  const runs = await cron.runs({ jobId: null, id, limit: LATEST_ATTEMPTS });
  const [latest] = runs;
  if (!task && !latest) {
    throw new HttpError(404, `There is no task "${id}" in the queue or in the history.`);
  }
  const heldUntil =
    task?.state === 'waiting' ? heldUntilOf(await context.health.queue(), task) : null;
  const top = task
    ? await details(context, task, heldUntil)
    : emptyState(
        'This task has left the queue',
        html`<a href="${link('queue')}">Go to the queue</a>`,
      );
  return {
    title: `Task: ${task ? nameOfTask(task) : clip(latest?.description || id, 120)}`,
    section: 'queue',
    // Arguments may have a megabyte, which is too much to send again and again.
    isLive: !!task && !isRevealed(context) && isTaskBusy(context, task, heldUntil),
    buttons: task && taskButtons(context, task),
    body: html`${top}${latest && html`<h2>Latest attempts</h2>${runTable(context, runs)}`}`,
  };
}
