// The queue's filter. The list, the question before Retry all or Cancel all, and the act itself all
// read it from their address in this one way.

import { TASK_STATES } from '../format.js';
import type { QueuedTask, QueueSummary, TaskFilter } from '../index.js';
import { filterOf, type PageContext } from './context.js';
import { HttpError } from './http-error.js';
import { link } from './ui/html.js';

export type TaskState = QueuedTask['state'];
export const STATES = Object.keys(TASK_STATES) as TaskState[];

export type QueueFilter = TaskFilter & { state: TaskState };
type Kind = Pick<TaskFilter, 'type'> & Partial<Pick<QueueSummary, 'handler'>>;

/** The types of task that have no handler. */
const TYPES = { url: 'URLs', command: 'Commands', script: 'Scripts', module: 'Modules' };
type Type = keyof typeof TYPES;
const HANDLER = 'handler:';

/** One value for a handler or a type, so that one control can choose either. */
export const kindOf = ({ handler, type }: Kind) => (handler == null ? type : HANDLER + handler);

export const nameOfKind = ({ handler, type }: Kind) => handler ?? TYPES[type as Type];

function readKind(kind: string | null): Pick<TaskFilter, 'handler' | 'type'> {
  if (!kind) return {};
  if (kind.startsWith(HANDLER)) return { handler: kind.slice(HANDLER.length) };
  if (Object.hasOwn(TYPES, kind)) return { type: kind as Type };
  throw new HttpError(
    400,
    `The kind must be ${HANDLER}NAME or one of ${Object.keys(TYPES).join(', ')}.`,
  );
}

export function taskFilterOf(context: PageContext): QueueFilter {
  const group = context.query.get('group');
  return {
    state: filterOf(context, 'state', TASK_STATES) ?? 'waiting',
    ...readKind(context.query.get('kind')),
    ...(group && { group }),
  };
}

export const queueLink = (filter: Kind & Omit<QueueFilter, 'handler'>, page = 'queue') =>
  link(page, { state: filter.state, kind: kindOf(filter), group: filter.group });

/** Such as ` of the handler “mail”`, to follow the word "tasks". */
export function scopeInWords({ handler, type, group }: TaskFilter): string {
  const kind =
    handler === undefined ? type && ` of the type ${type}` : ` of the handler “${handler}”`;
  return `${kind ?? ''}${group === undefined ? '' : ` in the group “${group}”`}`;
}

export function checkRetryable({ state }: QueueFilter): void {
  if (state !== 'failed') throw new HttpError(400, 'Only failed tasks can be retried.');
}

/** How many tasks Retry all or Cancel all would change. Those already told to stop are left out. */
export async function countToActOn({ cron }: PageContext, filter: QueueFilter): Promise<number> {
  const count = await cron.countTasks(filter);
  if (filter.state !== 'running' || count === 0) return count;
  const running = await cron.tasks({ ...filter, limit: count });
  return running.filter(({ cancelling }) => !cancelling).length;
}
