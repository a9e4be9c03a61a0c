import { confirmation } from '../../format.js';
import type { Handlers, TaskFor, TasksQuery } from '../../index.js';
import type { CommandContext } from '../context.js';
import { type FlagValues, inputOf, TASK_FLAGS } from '../field-flags.js';
import { taskTable } from '../listings.js';
import { RunFollower } from '../run-follower.js';
import { oneLine } from '../text.js';

export async function list(context: CommandContext, query: TasksQuery) {
  const { cron, status } = await context.openSite();
  const tasks = await cron.tasks(query);
  context.terminal.answer(tasks, await taskTable(cron, tasks, status.timezone));
  const { tasks: counts } = status;
  const total = query.state ? counts[query.state] : Object.values(counts).reduce((a, b) => a + b);
  if (tasks.length === query.limit && total > tasks.length) {
    context.terminal.note(`These are ${tasks.length} of ${total}. See --limit and --offset.`);
  }
}

export async function add(context: CommandContext, named: string | undefined, flags: FlagValues) {
  const { terminal } = context;
  const { handler = named, arg } = flags;
  if (named !== undefined && handler !== named) throw new Error('Name the handler only once.');
  const { cron, status } = await context.openSite();
  const task = inputOf<TaskFor<Handlers>>(TASK_FLAGS, { ...flags, handler }, status.timezone);
  if (arg) task.args = arg;
  context.noteUnknownHandler(status, task.handler);
  if (task.wait) {
    if (status.paused) terminal.note('Everything is paused, so this waits for "visitcron resume".');
    const follower = new RunFollower(cron, terminal, status, null);
    follower.id = task.id;
    cron.once('enqueued', ({ id }) => (follower.id ??= id));
    return follower.follow(() => cron.enqueue({ ...task, wait: true }));
  }
  let added = false;
  cron.once('enqueued', () => (added = true));
  const { id } = await cron.enqueue(task);
  const message = added ? confirmation('enqueue', id) : `Task "${id}" is in the queue already.`;
  terminal.answer({ id, added }, [oneLine(message)]);
}

/** The command that calls this method of the cron with a task's id. */
export function change(method: 'retryTask' | 'cancelTask') {
  return async (context: CommandContext, id: string) => {
    const { cron } = await context.openSite();
    await cron[method](id);
    context.terminal.answer({ id }, [oneLine(confirmation(method, id))]);
  };
}
