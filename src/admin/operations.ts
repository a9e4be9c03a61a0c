import { confirmation, DUPLICATE_TASK } from '../format.js';
import { type FormValues, findJob, type PageContext } from './context.js';
import { isCode, readAction, refuseCode } from './forms/action.js';
import { readFields, TASK_FIELDS } from './forms/field-controls.js';
import { readEdit, readNewJob } from './forms/job.js';
import { link } from './html.js';
import type { Operation } from './operation.js';
import { RUN_OPERATIONS } from './run-operations.js';
import { HttpError } from './types.js';

const toJob = (_: PageContext, id: string) => link('job', { id });

const OPERATIONS = {
  ...RUN_OPERATIONS,
  enable: { run: ({ cron }, id) => cron.enable(id), notice: confirmation('enable') },
  disable: { run: ({ cron }, id) => cron.disable(id), notice: confirmation('disable') },
  edit: { run: edit, notice: confirmation('edit'), next: toJob, hasFields: true },
  reset: { run: reset, notice: confirmation('reset'), next: toJob },
  remove: {
    run: ({ cron }, id) => cron.remove(id),
    notice: confirmation('remove'),
    next: () => link('jobs'),
  },
  schedule: {
    run: schedule,
    notice: confirmation('schedule'),
    next: (_, __, values) => link('job', { id: values.id }),
    hasFields: true,
  },
  enqueue: {
    run: enqueue,
    notice: confirmation('enqueue'),
    next: () => link('queue'),
    hasFields: true,
  },
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;

export function operationOf({ do: name = '' }: FormValues): Operation {
  if (Object.hasOwn(OPERATIONS, name)) return OPERATIONS[name as OperationName];
  throw new HttpError(400, 'The form does not say what to do.');
}

async function reset(context: PageContext, id: string): Promise<void> {
  const job = await findJob(context, id);
  // It would bring back an earlier command, script, module path or capture file.
  if (job.madeAtRunTime && isCode(job.action) && !context.allowCode) throw refuseCode();
  await context.cron.reset(id);
}

async function edit(context: PageContext, id: string, values: FormValues): Promise<void> {
  const job = await findJob(context, id);
  const changes = readEdit(context, job, values);
  // A locked job is asked anyway, for the reason that it gives.
  if (Object.keys(changes).length > 0 || !job.canBeEdited) await context.cron.edit(id, changes);
}

async function schedule(context: PageContext, _: string, values: FormValues): Promise<void> {
  const job = readNewJob(context, values);
  // `schedule` would replace it without a word.
  if (job.id && (await context.cron.job(job.id))) {
    throw new HttpError(409, `There is already a job "${job.id}". Choose another name.`);
  }
  values.id = (await context.cron.schedule(job)).id;
}

async function enqueue(context: PageContext, _: string, values: FormValues) {
  const action = readAction(context, values);
  const fields = readFields(context, TASK_FIELDS, values);
  const { added } = await context.cron.enqueue({ ...action, ...fields });
  return added ? undefined : `A task with that id ${DUPLICATE_TASK}`;
}
