import { sleepsUntil } from '../../current-run.js';
import type { QueuedTask } from '../../index.js';
import type { PageContext } from '../context.js';
import { queueLink, type TaskState } from '../task-filter.js';
import { askFirst, button } from '../ui/buttons.js';
import { clip } from '../ui/elements.js';
import { type Content, html } from '../ui/html.js';
import { timeCell } from '../ui/times.js';
import { suspendedBadge } from './progress.js';
import { STOPPING } from './run.js';

const DUE: Record<TaskState, string> = {
  waiting: 'Now',
  running: 'Started',
  spilled: 'When there is room',
  failed: 'If retried',
};

export const nameOfTask = ({ description, action }: QueuedTask) =>
  clip(description || action.text, 120);

export const taskBadge = ({ status }: PageContext, task: QueuedTask): Content =>
  task.cancelling ? STOPPING : suspendedBadge(task, status.now);

const isDelayed = ({ status }: PageContext, { state, runAt }: QueuedTask) =>
  state === 'waiting' && runAt !== null && runAt > status.now;

/** `heldUntil` is when its handler's rate allows the next start. */
export function dueOf(context: PageContext, task: QueuedTask, heldUntil?: Date | null): Content {
  const { status } = context;
  if (isDelayed(context, task)) return timeCell(task.runAt as Date, status);
  if (task.state !== 'waiting') return DUE[task.state];
  if (status.paused) return 'After the pause';
  return heldUntil ? html`Now<small>Held by its handler’s rate</small>` : DUE.waiting;
}

export const groupLink = ({ state, group }: QueuedTask): Content =>
  group !== null && html`<a href="${queueLink({ state, group })}">${clip(group, 80)}</a>`;

/** What Cancel does, to follow words such as "The task is". */
export const effectOfCancel = (state: TaskState) =>
  `${state === 'running' ? 'told to stop, and ' : ''}deleted with its arguments. This cannot be undone.`;

/** Each button says which task the page showed, since its id may come to name another. */
export function taskButtons(context: PageContext, task: QueuedTask, retry = 'Retry'): Content {
  const { id, state, addedAt, cancelling } = task;
  const shown = {
    target: id,
    added: String(addedAt.getTime()),
    ...(state === 'failed' && { state }),
  };
  const mayHurry = isDelayed(context, task) && !sleepsUntil(task, context.status.now);
  const warning = `The task is ${effectOfCancel(state)}`;
  return [
    state === 'failed' && button(context, 'retryTask', retry, shown),
    mayHurry && button(context, 'retryTask', 'Run now', shown),
    !cancelling &&
      askFirst(
        'Cancel…',
        warning,
        button(context, 'cancelTask', 'Yes, cancel', shown, 'danger'),
        id,
      ),
  ];
}
