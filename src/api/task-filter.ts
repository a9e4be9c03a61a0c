import { actionOfKind, kindOfHandler } from '../engine/tasks/records.js';
import type { Folders } from '../queue/folders.js';
import type { TaskQuery, TaskRecord } from '../store/contract.js';
import type { TaskFilter } from './types.js';

export const FILTERS = ['state', 'handler', 'type', 'group'];

/** The part of a filter that a store applies. */
export function queryOf({ handler, type, group }: TaskFilter): Pick<TaskQuery, 'kind' | 'group'> {
  if (handler !== undefined && (type ?? 'handler') !== 'handler')
    throw new TypeError(`A task of type "${type}" has no handler. Filter by one or the other`);
  if (handler === undefined && type === 'handler')
    throw new TypeError('To filter by the type "handler", also give the name of one in "handler"');
  return { kind: handler === undefined ? type : kindOfHandler(handler), group };
}

/** The handler and the type that a store's kind of task stands for. */
export function filterOfKind(kind: string) {
  const action = actionOfKind(kind);
  return { handler: action.type === 'handler' ? action.name : null, type: action.type };
}

/** The spilled tasks that match, without their arguments. A task with a group never spills. */
export async function* spilledTasks(
  folders: Folders | null,
  filter: TaskFilter,
  skip = 0,
): AsyncGenerator<TaskRecord> {
  const { kind, group } = queryOf(filter);
  if (group !== undefined || !folders) return;
  let toSkip = kind === undefined ? 0 : skip;
  for await (const task of folders.spilled(skip - toSkip))
    if ((kind ?? task.kind) === task.kind && toSkip-- <= 0) yield task;
}
