import { counted } from '../../format.js';
import type { Cron, QueuedTask, Status, TaskFilter } from '../../index.js';
import type { CommandContext } from '../context.js';
import { taskTable } from '../listings.js';
import { toJson } from '../text.js';

/** A description or a URL may have 10 MB, so a list keeps only this many characters of each text. */
const LISTED_CHARACTERS = 4096;
const SMALLEST_PAGE = 2;

type ListFlags = TaskFilter & { limit: number; offset?: number };

export async function list(context: CommandContext, flags: ListFlags) {
  const { cron, status } = await context.openSite();
  const { limit, offset = 0, ...filter } = flags;
  // The one past the limit shows whether there are more.
  const found = await readTasks(cron, filter, offset, limit + 1);
  const tasks = found.slice(0, limit);
  context.terminal.answer(tasks, await taskTable(cron, tasks, status.timezone));
  if (found.length > limit || (offset > 0 && tasks.length > 0)) {
    const total = totalInWords(status, filter, offset + found.length, found.length > limit);
    context.terminal.note(
      `These are ${counted(tasks.length)} of ${total}. See --limit and --offset.`,
    );
  }
}

/** The store counts tasks only by state, and a count by anything else would read them all. */
function totalInWords({ tasks }: Status, filter: TaskFilter, seen: number, hasMore: boolean) {
  if (!hasMore) return counted(seen);
  if ((filter.handler ?? filter.group) !== undefined) return `at least ${counted(seen)}`;
  const total = filter.state ? tasks[filter.state] : Object.values(tasks).reduce((a, b) => a + b);
  return counted(Math.max(total, seen));
}

/** Pages start small, for a small heap. As each skips all before it, they grow while texts are short. */
async function readTasks(cron: Cron, filter: TaskFilter, offset: number, count: number) {
  const tasks: QueuedTask[] = [];
  for (let size = SMALLEST_PAGE; tasks.length < count; ) {
    const limit = Math.min(size, count - tasks.length);
    const page = await cron.tasks({ ...filter, limit, offset: offset + tasks.length });
    for (const task of page) tasks.push(shortened(task));
    if (page.length < limit) break;
    size = page.some(hasLongText) ? SMALLEST_PAGE : Math.max(size, Math.floor(tasks.length / 10));
  }
  return tasks;
}

const hasLongText = ({ description, action }: QueuedTask) =>
  Math.max(description.length, action.text.length) > LISTED_CHARACTERS;

function shortened(task: QueuedTask): QueuedTask {
  const { description, action } = task;
  const url = action.url === undefined ? {} : { url: cut(action.url) };
  return {
    ...task,
    description: cut(description),
    action: { ...action, text: cut(action.text), ...url },
  };
}

/** A copy, since a slice would keep the whole text in memory. */
const cut = (text: string) =>
  text.length > LISTED_CHARACTERS ? structuredClone(`${text.slice(0, LISTED_CHARACTERS)}…`) : text;

export async function show(context: CommandContext, id: string) {
  const { cron, status } = await context.openSite();
  const task = await cron.task(id);
  if (task === null) {
    throw new Error(`There is no task "${id}" in the queue. "visitcron log --id" shows past runs.`);
  }
  const args = task.args === undefined ? 'none' : toJson(task.args, 2);
  const lines = await taskTable(cron, [task], status.timezone);
  context.terminal.answer(task, [...lines, '', `Arguments: ${args}`]);
}
