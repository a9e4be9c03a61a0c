import { counted, timestamp } from '../../format.js';
import type { TaskFilter } from '../../index.js';
import type { CommandContext } from '../context.js';
import { taskTable } from '../listings.js';
import { table } from '../table.js';
import { oneLine, sanitize, toJson } from '../text.js';

const COUNTS = ['waiting', 'running', 'failed', 'spilled'] as const;

type ListFlags = TaskFilter & { limit: number; offset?: number };

export async function list(context: CommandContext, flags: ListFlags) {
  const { cron, status } = await context.openSite();
  const { limit, offset = 0, ...filter } = flags;
  // The one past the limit shows whether there are more.
  const found = await cron.tasks({ ...filter, offset, limit: limit + 1 });
  const tasks = found.slice(0, limit);
  context.terminal.answer(tasks, await taskTable(cron, tasks, status.timezone));
  if (found.length > limit || (offset > 0 && tasks.length > 0)) {
    const total = counted(Math.max(await cron.countTasks(filter), offset + found.length));
    context.terminal.note(
      `These are ${counted(tasks.length)} of ${total}. See --limit and --offset.`,
    );
  }
}

export async function summary(context: CommandContext) {
  const { cron, status } = await context.openSite();
  const summaries = await cron.queue();
  const rows = summaries.map(({ handler, type, limit, heldUntil, ...counts }) => ({
    cells: [
      ...COUNTS.map((state) => (counts[state] === undefined ? '?' : counted(counts[state]))),
      handler ?? `(${type} tasks)`,
    ],
    notes: [
      !!limit?.concurrency && `At most ${limit.concurrency} at once`,
      limit?.rate && `At most ${limit.rate}`,
      heldUntil && `Its rate is used up until ${timestamp(heldUntil, status.timezone)}`,
    ],
  }));
  const heads = [...COUNTS.map((state) => state.toUpperCase()), 'HANDLER'];
  context.terminal.answer(summaries, table(heads, rows, 'No tasks.'));
}

export async function show(context: CommandContext, id: string) {
  const { cron, status } = await context.openSite();
  const task = await cron.task(id);
  if (task === null) {
    throw new Error(`There is no task "${id}" in the queue. "visitcron log --id" shows past runs.`);
  }
  const args = task.args === undefined ? 'none' : toJson(task.args, 2);
  const lines = await taskTable(cron, [task], status.timezone);
  context.terminal.answer(task, [
    ...lines,
    '',
    ...(task.url ? [oneLine(`URL: ${task.url}`)] : []),
    `Arguments: ${args}`,
    ...(task.stack ? [sanitize(`Stack: ${task.stack}`)] : []),
  ]);
}
