import type { Engine } from '../engine/engine.js';
import { bodyOf } from '../engine/tasks/records.js';
import { copyOfText } from '../model/text-copy.js';
import type { Folders } from '../queue/folders.js';
import type { TaskRecord } from '../store/contract.js';
import { taskPages } from '../store/task-pages.js';
import { checkQuery } from './query.js';
import type { TaskCounts } from './task-counts.js';
import { FILTERS, queryOf, spilledTasks } from './task-filter.js';
import { checkTaskId } from './task-id.js';
import type { QueuedTask, TaskDetails, TasksQuery } from './types.js';
import { viewTask } from './views.js';

/** A description or a URL may have 10 MB, so a list keeps only this many characters of each text. */
const LISTED_CHARACTERS = 4096;

/** Reads tasks, from the store and from the folder into which they have spilled. */
export class TaskList {
  constructor(
    private readonly engine: Engine,
    private readonly folders: Folders | null,
    private readonly counts: TaskCounts,
  ) {}

  async get(id: string): Promise<TaskDetails | null> {
    checkTaskId('task', id);
    await this.folders?.collecting;
    // In this order, a task that enters the queue meanwhile is still found.
    const spilled = await this.folders?.read(id);
    const [task = spilled] = await this.engine.store.tasks({ id, limit: 1 });
    if (!task) return null;
    const view = await this.view(task);
    const { action, args } = bodyOf(task);
    const [run] = view.error ? await this.engine.store.runs({ id, jobId: null, limit: 1 }) : [];
    return {
      ...view,
      ...(task === spilled && { state: 'spilled' }),
      args,
      url: action.type === 'url' ? action.url : null,
      stack: run?.stack ?? null,
    };
  }

  async find(query: TasksQuery): Promise<QueuedTask[]> {
    const { state, limit, offset, ...filter } = checkQuery(query, FILTERS, 1000);
    const { store } = this.engine;
    const views: QueuedTask[] = [];
    // A task that is on its way from the folder into the queue is in neither for a moment.
    await this.folders?.collecting;
    if (state !== 'spilled') {
      for await (const page of taskPages(store, { ...queryOf(filter), state, limit, offset }))
        for (const task of page) views.push(shortened(await this.view(task)));
    }
    if (!this.folders || views.length === limit || (state ?? 'spilled') !== 'spilled') return views;
    const skipped = views.length > 0 ? 0 : offset - (state ? 0 : await this.counts.stored(filter));
    for await (const task of spilledTasks(this.folders, filter, Math.max(0, skipped))) {
      if (views.push({ ...shortened(await this.view(task)), state: 'spilled' }) === limit) break;
    }
    return views;
  }

  private async view(task: TaskRecord): Promise<QueuedTask> {
    const { store, options } = this.engine;
    const { id, state, notes } = task;
    // A task that failed in format 1 has its error only in history.
    const [run] =
      state === 'failed' && !notes ? await store.runs({ id, jobId: null, limit: 1 }) : [];
    return viewTask(task, options.follow, notes?.error ?? run?.error ?? null);
  }
}

function shortened(task: QueuedTask): QueuedTask {
  const action = { ...task.action };
  for (const key of ['text', 'url', 'maskedUrl', 'module', 'cwd', 'capture'] as const) {
    const text = action[key];
    if (text !== undefined) action[key] = cut(text);
  }
  return { ...task, description: cut(task.description), action };
}

const cut = (text: string) =>
  text.length > LISTED_CHARACTERS ? copyOfText(`${text.slice(0, LISTED_CHARACTERS)}…`) : text;
