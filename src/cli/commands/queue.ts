import type { Cron, QueuedTask, TaskFor, TasksQuery } from '../../index.js';
import { parseMoment } from '../../tools.js';
import { type RunFlags, runInput } from '../input.js';
import type { Call } from '../program.js';
import { clockIn, runTable } from '../rows.js';
import { drainOnSignal } from '../signals.js';
import { warnOfHandler, withSite } from '../site.js';
import { table } from '../table.js';
import { oneLine } from '../text.js';

interface AddFlags extends RunFlags {
  args?: string;
  arg?: string[];
  id?: string;
  group?: string;
  runAt?: string;
  wait?: boolean;
}

export function list(call: Call, query: TasksQuery): Promise<void> {
  return withSite(call, async ({ cron, status }) => {
    const tasks = await cron.tasks(query);
    call.terminal.answer(tasks, () =>
      tasks.length > 0 ? taskTable(tasks, status.timezone) : ['No tasks.'],
    );
    const { tasks: counts } = status;
    const total = query.state ? counts[query.state] : Object.values(counts).reduce((a, b) => a + b);
    if (tasks.length === query.limit && total > tasks.length) {
      call.terminal.note(`These are ${tasks.length} of ${total}. See --limit and --offset.`);
    }
  });
}

function taskTable(tasks: QueuedTask[], timezone: string): string[] {
  const clock = clockIn(timezone);
  const rows = tasks.map((task) => {
    const remarks = [
      task.action.text,
      task.group !== null && `group ${task.group}`,
      task.attempt > 0 && `attempt ${task.attempt}`,
      task.state !== 'failed' && task.runAt && `not before ${clock(task.runAt)}`,
    ];
    return {
      cells: [
        task.id,
        task.state,
        task.priority,
        clock(task.addedAt),
        remarks.filter(Boolean).join(', '),
      ],
      notes: [
        task.description !== task.action.text && task.description,
        task.error && `Error: ${task.error}`,
      ],
    };
  });
  return table(['TASK', 'STATE', 'PRIORITY', 'ADDED', 'ACTION'], rows);
}

export function add(call: Call, named: string | undefined, flags: AddFlags): Promise<void> {
  const { terminal } = call;
  const { args, arg, runAt, wait, handler = named, ...rest } = runInput(flags);
  if (named !== undefined && handler !== named) throw new Error('Name the handler only once.');
  const given = args === undefined ? arg : parseArgs(args);
  return withSite(call, async (site) => {
    const { cron, status } = site;
    const at = runAt === undefined ? undefined : parseMoment(runAt, status.timezone, '--run-at');
    const task = { ...rest, handler, args: given, runAt: at } as TaskFor<Record<string, never>>;
    warnOfHandler(call, site, handler);
    if (wait) {
      if (status.paused)
        terminal.note('Everything is paused, so this waits for "visitcron resume".');
      drainOnSignal(cron, terminal);
      const run = await cron.enqueue({ ...task, wait });
      if (run.status !== 'succeeded') terminal.exitCode = 1;
      return terminal.answer(run, () => runTable([run], status.timezone));
    }
    let added = false;
    cron.once('enqueued', () => {
      added = true;
    });
    const { id } = await cron.enqueue(task);
    const said = added ? `Added task "${id}".` : `Task "${id}" is in the queue already.`;
    terminal.answer({ id, added }, () => [oneLine(said)]);
  });
}

function parseArgs(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(
      `--args is not JSON. Write, say, '{"to": "ada"}', or use --arg for plain text.`,
    );
  }
}

function changing(call: Call, id: string, said: string, change: (cron: Cron) => Promise<void>) {
  return withSite(call, async ({ cron }) => {
    await change(cron);
    call.terminal.answer({ id }, () => [oneLine(said)]);
  });
}

export const retry = (call: Call, id: string) =>
  changing(call, id, `Task "${id}" runs at the next trigger.`, (cron) => cron.retryTask(id));

export const cancel = (call: Call, id: string) =>
  changing(call, id, `Cancelled task "${id}".`, (cron) => cron.cancelTask(id));
