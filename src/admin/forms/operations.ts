// What the editor's forms do.
import { confirmation, DUPLICATE_TASK } from '../../format.js';
import { type FormValues, findJob, type PageContext } from '../context.js';
import { link } from '../html.js';
import type { Operation } from '../operation.js';
import { fingerprint } from '../token-signer.js';
import { HttpError } from '../types.js';
import { readAction, refuseCode } from './action.js';
import { readFields, TASK_FIELDS } from './field-controls.js';
import { trimmed } from './form.js';
import { readEdit, readNewJob } from './job.js';
import { RUNS_AT_ONCE } from './preview.js';
import { FormError, inFormWords } from './refusal.js';
import { resetChanges, resetsCode } from './reset-changes.js';
import { zoneOf } from './schedule.js';
import { hasSlotToCome } from './schedule-checks.js';

/** An operation whose form is shown again after a refusal, with that at its field. */
const withFields = (run: Operation['run']): Pick<Operation, 'run' | 'hasFields'> => ({
  hasFields: true,
  run: (context, id, values) =>
    run(context, id, values).catch((error) => {
      throw inFormWords(error, values);
    }),
});

const toJob = (_: PageContext, id: string) => link('job', { id });

/** A job with no name is named after its form, so that a double click leads to it both times. */
const newJobId = (values: FormValues) =>
  trimmed(values, 'name') ?? `event-${fingerprint(values).slice(0, 10)}`;

/** The tick counts for one id only, since the id can be changed after it. */
export const replaceBox = (id: string) => `replace_${fingerprint(id).slice(0, 10)}`;

export const FORM_OPERATIONS = {
  edit: { ...withFields(edit), notice: confirmation('edit'), next: toJob },
  reset: { run: reset, notice: confirmation('reset'), next: toJob },
  remove: { run: remove, notice: confirmation('remove'), next: () => link('jobs') },
  schedule: {
    ...withFields(schedule),
    notice: confirmation('schedule'),
    next: (context, _, values) => toJob(context, newJobId(values)),
  },
  enqueue: { ...withFields(enqueue), notice: confirmation('enqueue'), next: () => link('queue') },
} satisfies Record<string, Operation>;

async function reset(context: PageContext, id: string, values: FormValues): Promise<void> {
  const job = await findJob(context, id);
  if (resetsCode(job) && !context.allowCode) throw refuseCode();
  if (values.changes && values.changes !== fingerprint(resetChanges(job))) {
    throw new HttpError(409, 'The job has changed meanwhile, so it was not reset. Check it again.');
  }
  await context.cron.reset(id);
}

async function remove(context: PageContext, id: string): Promise<void> {
  const { madeAtRunTime, canBeDisabled } = await findJob(context, id);
  if (madeAtRunTime && !canBeDisabled) {
    throw new HttpError(403, `Job "${id}" may not be disabled, so this page cannot remove it.`);
  }
  await context.cron.remove(id);
}

async function edit(context: PageContext, id: string, values: FormValues): Promise<void> {
  const { cron } = context;
  const job = await findJob(context, id);
  const changes = readEdit(context, job, values);
  // A locked job is asked anyway, for the reason that it gives.
  if (Object.keys(changes).length === 0 && job.canBeEdited) return;
  await cron.edit(id, changes);
  // With all set back by hand no Reset is offered, so nothing may stay pinned out of sight.
  const isBack = job.declared && !job.madeAtRunTime && (await cron.job(id))?.declared === null;
  if (isBack && !job.switchedOff) await cron.reset(id);
}

async function schedule(context: PageContext, _: string, values: FormValues) {
  const { cron, status } = context;
  const id = newJobId(values);
  // `schedule` would replace it without a word.
  if (await cron.job(id)) {
    throw new FormError('name', `There is already a job "${id}". Choose another name.`, 409);
  }
  const job = readNewJob(context, values);
  // The store may remember a finished job of this name, and would then not run it again.
  await cron.remove(id).catch((error) => {
    if (error.code !== 'unknown') throw error;
  });
  await cron.schedule({ ...job, id });
  if (hasSlotToCome(job.schedule, zoneOf(context, values), status.now)) return undefined;
  return `${confirmation('schedule')} ${RUNS_AT_ONCE}`;
}

async function enqueue(context: PageContext, _: string, values: FormValues) {
  const { cron } = context;
  const task = { ...readAction(context, values), ...readFields(context, TASK_FIELDS, values) };
  const id = trimmed(values, 'name');
  const replaces = id !== undefined && (await cron.task(id))?.state === 'failed';
  if (replaces && !values[replaceBox(id)]) {
    const advice = 'Choose another id, or tick that this task replaces it.';
    throw new FormError('name', `A failed task has this id, so nothing was added. ${advice}`, 409);
  }
  if (!(await cron.enqueue(task)).added) {
    const advice = 'Choose another id, or cancel that task first.';
    throw new FormError('name', `A task with that id ${DUPLICATE_TASK} ${advice}`, 409);
  }
  return replaces ? 'The task was submitted in place of the failed one.' : undefined;
}
