import { confirmation, counted } from '../../format.js';
import type { TaskFilter } from '../../index.js';
import type { CommandContext } from '../context.js';
import { oneLine } from '../text.js';

/** By the cron's method for one task: its method for many, and what the command says. */
const CHANGES = {
  retryTask: {
    many: 'retryTasks',
    done: 'Retried',
    example: '"visitcron queue retry --all" retries every failed task',
  },
  cancelTask: {
    many: 'cancelTasks',
    done: 'Cancelled',
    example: '"visitcron queue cancel --state failed" removes every failed task',
  },
} as const;

type ChangeFlags = TaskFilter & { all?: boolean };

/** The command that changes one task, or all that its flags choose. */
export function change(method: keyof typeof CHANGES) {
  const { many, done, example } = CHANGES[method];
  return async (context: CommandContext, id: string | undefined, flags: ChangeFlags) => {
    const { all = false, ...filter } = flags;
    const isForMany = all || Object.keys(filter).length > 0;
    if (isForMany === (id !== undefined)) {
      throw new Error(
        `Give either a task’s id, or choose tasks by --state, --handler, --type, --group or --all.\n${example}.`,
      );
    }
    const { cron } = await context.openSite();
    if (id === undefined) {
      const count = await cron[many](filter);
      context.terminal.answer({ count }, [`${done} ${counted(count, 'task')}.`]);
    } else {
      await cron[method](id);
      context.terminal.answer({ id }, [oneLine(confirmation(method, id))]);
    }
  };
}
