import { counted } from '../../format.js';
import type { Status, TaskFilter } from '../../index.js';
import type { CommandContext } from '../context.js';
import { taskTable } from '../listings.js';
import { toJson } from '../text.js';

type ListFlags = TaskFilter & { limit: number; offset?: number };

export async function list(context: CommandContext, flags: ListFlags) {
  const { cron, status } = await context.openSite();
  const { limit, offset = 0, ...filter } = flags;
  // The one past the limit shows whether there are more.
  const found = await cron.tasks({ ...filter, offset, limit: limit + 1 });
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
