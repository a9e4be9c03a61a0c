// The forms and buttons that add a task, or act on one or on all that a filter shows.

import { confirmation, counted, DUPLICATE_TASK } from '../../format.js';
import type { QueuedTask } from '../../index.js';
import type { FormValues, PageContext } from '../context.js';
import { FormError } from '../forms/refusal.js';
import { failedTaskId, readTask, replaceBox } from '../forms/task.js';
import { HttpError } from '../http-error.js';
import { checkRetryable, countToActOn, queueLink, taskFilterOf } from '../task-filter.js';
import { link } from '../ui/html.js';
import type { Operation } from './operation.js';
import { withFields } from './with-fields.js';

const toQueue = (context: PageContext) => queueLink(taskFilterOf(context));

export const TASK_OPERATIONS = {
  enqueue: { ...withFields(enqueue), notice: confirmation('enqueue'), next: () => link('queue') },
  retryTask: { run: retryTask, notice: 'The task was made due.' },
  cancelTask: { run: cancelTask, notice: confirmation('cancelTask') },
  retryTasks: { run: retryTasks, notice: 'The tasks were queued again.', next: toQueue },
  cancelTasks: { run: cancelTasks, notice: 'The tasks were cancelled.', next: toQueue },
} satisfies Record<string, Operation>;

const pauseNote = ({ status }: PageContext) =>
  status.paused ? ' Nothing starts during a pause.' : '';

const tasksWere = (count: number) => `${counted(count, 'task')} ${count === 1 ? 'was' : 'were'}`;

async function enqueue(context: PageContext, _: string, values: FormValues) {
  const task = readTask(context, values);
  const replaces = await failedTaskId(context, values);
  if (replaces && !values[replaceBox(replaces)]) {
    const advice = 'Choose another id, or tick that this task replaces it.';
    throw new FormError('name', `A failed task has this id, so nothing was added. ${advice}`, 409);
  }
  if (!(await context.cron.enqueue(task)).added) {
    const advice = 'Choose another id, or cancel that task first.';
    throw new FormError('name', `A task with that id ${DUPLICATE_TASK} ${advice}`, 409);
  }
  return replaces ? 'The task was submitted in place of the failed one.' : undefined;
}

/** An id can be used again, so a page that is out of date may name another task than it showed. */
async function findShown(
  { cron }: PageContext,
  id: string,
  shown: FormValues,
): Promise<QueuedTask> {
  const task = await cron.task(id);
  if (!task) {
    throw new HttpError(404, `Task "${id}" is not in the queue any more, so nothing was changed.`);
  }
  const isAnother = shown.added !== undefined && Number(shown.added) !== task.addedAt.getTime();
  if (isAnother || (shown.state === 'failed' && task.state !== 'failed')) {
    throw new HttpError(
      409,
      `Task "${id}" has been retried or submitted again since that page was made, so nothing was changed.`,
    );
  }
  return task;
}

async function retryTask(context: PageContext, id: string, shown: FormValues): Promise<string> {
  const { state } = await findShown(context, id, shown);
  await context.cron.retryTask(id);
  return `The task was ${state === 'failed' ? 'queued again' : 'made due'}.${pauseNote(context)}`;
}

async function cancelTask(context: PageContext, id: string, shown: FormValues) {
  await findShown(context, id, shown);
  await context.cron.cancelTask(id);
  const left = await context.cron.task(id);
  return (
    left?.cancelling && 'The task was told to stop. It counts as running until its code has ended.'
  );
}

/**
 * The filter, unless more tasks match than the owner has agreed to. The question is then put again
 * without a `count`, or a queue that keeps growing could never be emptied.
 */
async function agreedFilter(context: PageContext, { count }: FormValues) {
  const filter = taskFilterOf(context);
  if (count === undefined || (await countToActOn(context, filter)) <= Number(count)) return filter;
  throw new HttpError(409, 'More tasks match than when you were asked, so nothing was changed.');
}

async function retryTasks(context: PageContext, _: string, values: FormValues): Promise<string> {
  const filter = await agreedFilter(context, values);
  checkRetryable(filter);
  return `${tasksWere(await context.cron.retryTasks(filter))} queued again.${pauseNote(context)}`;
}

async function cancelTasks(context: PageContext, _: string, values: FormValues): Promise<string> {
  const filter = await agreedFilter(context, values);
  const count = await context.cron.cancelTasks(filter);
  return `${tasksWere(count)} ${filter.state === 'running' ? 'told to stop' : 'cancelled'}.`;
}
