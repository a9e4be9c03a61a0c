import { confirmation } from '../format.js';
import { type FormValues, findJob, here, type PageContext } from './context.js';
import { isCode, readAction, refuseCode } from './forms/action.js';
import { readFields, TASK_FIELDS } from './forms/field-controls.js';
import { readEdit, readNewJob } from './forms/job.js';
import { link } from './html.js';
import { HttpError } from './types.js';

/** What a button does. */
interface Operation {
  /** What the next page says. */
  done: string;
  /** It may give the page to go to. Otherwise the browser returns to the one that it was on. */
  act(context: PageContext, id: string, values: FormValues): Promise<unknown>;
}

const calling = (method: 'enable' | 'disable' | 'cancelRun' | 'retryTask' | 'cancelTask') => ({
  done: confirmation(method),
  act: ({ cron }: PageContext, id: string) => cron[method](id),
});

const OPERATIONS = {
  run: {
    done: 'The run was asked for. Its result appears in the history.',
    act: async ({ cron }, id) => void (await cron.runNow(id, { wait: false })),
  },
  enable: calling('enable'),
  disable: calling('disable'),
  cancelRun: calling('cancelRun'),
  retryTask: calling('retryTask'),
  cancelTask: calling('cancelTask'),
  reset: {
    done: confirmation('reset'),
    async act(context, id) {
      const job = await findJob(context, id);
      // It would bring back an earlier command, script, module path or capture file.
      if (job.madeAtRunTime && isCode(job.action) && !context.allowCode) throw refuseCode();
      await context.cron.reset(id);
    },
  },
  remove: {
    done: confirmation('remove'),
    act: ({ cron }, id) => cron.remove(id).then(() => link('jobs')),
  },
  edit: {
    done: confirmation('edit'),
    async act(context, id, values) {
      const job = await findJob(context, id);
      const changes = readEdit(context, job, values);
      // A locked job is asked anyway, for the reason that it gives.
      if (Object.keys(changes).length > 0 || !job.canBeEdited) await context.cron.edit(id, changes);
      return link('job', { id });
    },
  },
  add: {
    done: confirmation('schedule'),
    async act(context, _id, values) {
      const job = readNewJob(context, values);
      // `schedule` would replace it without a word.
      if (job.id && (await context.cron.job(job.id))) {
        throw new HttpError(409, `There is already a job "${job.id}". Choose another name.`);
      }
      const { id } = await context.cron.schedule(job);
      return link('job', { id });
    },
  },
  submit: {
    done: confirmation('enqueue'),
    async act(context, _id, values) {
      const action = readAction(context, values);
      await context.cron.enqueue({ ...action, ...readFields(context, TASK_FIELDS, values) });
      return link('queue');
    },
  },
  pause: { done: '', act: ({ cron }) => cron.pause() },
  resume: { done: 'Jobs and tasks run again.', act: ({ cron }) => cron.resume() },
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;

const operationNamed = (name: string): Operation | undefined =>
  Object.hasOwn(OPERATIONS, name) ? OPERATIONS[name as OperationName] : undefined;

/** The address names the operation only, so a link cannot put words on the page. */
export const noticeOf = ({ query }: PageContext) => operationNamed(query.get('done') ?? '')?.done;

/** Does what a form asks, and gives the link to go to. */
export async function perform(context: PageContext, values: FormValues): Promise<string> {
  const operation = operationNamed(values.do ?? '');
  if (!operation) throw new HttpError(400, 'The form does not say what to do.');
  const next = await operation.act(context, values.target ?? '', values);
  return `${typeof next === 'string' ? next : here(context)}&done=${values.do}`;
}
