import { confirmation, counted, DUPLICATE_TASK, timestamp } from '../../format.js';
import type { Cron, Enqueued, Handlers, Status, TaskFor } from '../../index.js';
import { parseMoment } from '../../tools.js';
import type { CommandContext } from '../context.js';
import { type FlagValues, inputOf, TASK_FLAGS } from '../field-flags.js';
import { noteLeftTasks } from '../left-to-site.js';
import { RunFollower } from '../run-follower.js';
import { faultAt, readTaskFile } from '../task-file.js';
import { oneLine } from '../text.js';

type Task = TaskFor<Handlers>;
type Site = { cron: Cron; status: Status };

export async function add(context: CommandContext, named: string | undefined, flags: FlagValues) {
  const { handler = named, arg, file } = flags;
  if (named !== undefined && handler !== named) throw new Error('Name the handler only once.');
  const site = await context.openSite();
  const task = inputOf<Task>(TASK_FLAGS, { ...flags, handler }, site.status.timezone);
  if (arg) task.args = arg;
  if (typeof file === 'string') return addMany(context, site, file, task);
  context.noteUnknownHandler(site.status, task.handler);
  if (task.wait) return addAndWait(context, site, task);
  const result = await site.cron.enqueue(task);
  context.terminal.answer(result, [oneLine(await resultInWords(site, task, result))]);
}

async function resultInWords({ cron, status }: Site, task: Task, { id, added }: Enqueued) {
  if (task.debounce === undefined)
    return added ? confirmation('enqueue', id) : `Task "${id}" ${DUPLICATE_TASK}`;
  const queued = await cron.task(id);
  if (queued && queued.attempt > 0)
    return `Task "${id}" has begun already. One more run follows, with these arguments.`;
  const start = queued?.runAt
    ? ` It starts no sooner than ${timestamp(queued.runAt, status.timezone)}.`
    : '';
  const joined = `Task "${id}" was waiting already, and now has these arguments.`;
  return (added ? confirmation('enqueue', id) : joined) + start;
}

function addAndWait(context: CommandContext, { cron, status }: Site, task: Task) {
  const { terminal } = context;
  if (status.paused) terminal.note('Everything is paused, so this waits for "visitcron resume".');
  const follower = new RunFollower(cron, terminal, status, null);
  follower.id = task.id;
  follower.explainDelay = (id) => noteLeftTasks(context, cron, id);
  cron.once('enqueued', ({ id }) => (follower.id ??= id));
  return follower.follow(() => cron.enqueue({ ...task, wait: true }));
}

/** `shared` has the flags' values, for each field that a task in the file leaves out. */
async function addMany(context: CommandContext, site: Site, file: string, shared: Task) {
  const { cron, status } = site;
  const entries = await readTaskFile(file);
  const tasks = entries.map(({ line, fields }) => {
    const task = { ...shared, ...fields } as Task;
    try {
      // JSON has no dates.
      if (typeof fields.runAt === 'string')
        task.runAt = parseMoment(fields.runAt, status.timezone, 'runAt');
    } catch (error) {
      throw faultAt(file, line, (error as Error).message);
    }
    return task;
  });
  const results = await cron.enqueueMany(tasks).catch((error: Error) => {
    const [, index, cause = ''] = /^[^[]*tasks\[(\d+)\]\W*(.*)/s.exec(error.message) ?? [];
    const entry = entries[Number(index)];
    throw entry ? faultAt(file, entry.line, cause) : error;
  });
  for (const name of new Set(tasks.map(({ handler }) => handler)))
    context.noteUnknownHandler(status, name);
  const count = results.filter(({ added }) => added).length;
  const others = results.length - count;
  const known = others > 0 ? ` ${counted(others)} had an id that was in the queue already.` : '';
  context.terminal.answer(results, [`Added ${counted(count, 'task')}.${known}`]);
}
