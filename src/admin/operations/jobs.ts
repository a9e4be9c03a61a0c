// The forms and buttons that add, change and remove jobs.

import { confirmation } from '../../format.js';
import { fingerprint } from '../access/digest.js';
import { type FormValues, findJob, type PageContext } from '../context.js';
import { codeRefusal } from '../forms/action.js';
import { readEdit, readNewJob } from '../forms/job.js';
import { RUNS_AT_ONCE, whyHeld } from '../forms/preview.js';
import { FormError } from '../forms/refusal.js';
import { resetChanges, resetsCode } from '../forms/reset-changes.js';
import { zoneOf } from '../forms/schedule.js';
import { hasSlotToCome } from '../forms/schedule-checks.js';
import { trimmed } from '../forms/values.js';
import { HttpError } from '../http-error.js';
import { link } from '../ui/html.js';
import type { Operation } from './operation.js';
import { withFields } from './with-fields.js';

const toJob = (_: PageContext, id: string) => link('job', { id });

/** A job with no name is named after its form, so that a double click leads to it both times. */
const newJobId = (values: FormValues) =>
  trimmed(values, 'name') ?? `event-${fingerprint(values).slice(0, 10)}`;

export const JOB_OPERATIONS = {
  enable: { run: ({ cron }, id) => cron.enable(id), notice: confirmation('enable') },
  disable: { run: ({ cron }, id) => cron.disable(id), notice: confirmation('disable') },
  edit: { ...withFields(edit), notice: confirmation('edit'), next: toJob },
  reset: { run: reset, notice: confirmation('reset'), next: toJob },
  remove: { run: remove, notice: confirmation('remove'), next: () => link('jobs') },
  schedule: {
    ...withFields(schedule),
    notice: confirmation('schedule'),
    next: (context, _, values) => toJob(context, newJobId(values)),
  },
} satisfies Record<string, Operation>;

async function reset(context: PageContext, id: string, values: FormValues): Promise<void> {
  const job = await findJob(context, id);
  if (resetsCode(job) && !context.allowCode) throw codeRefusal();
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
  // A locked job goes to `edit` even with no change, so that the owner hears why it is refused.
  if (Object.keys(changes).length === 0 && job.canBeEdited) return;
  await cron.edit(id, changes);
  // Edits that equal the definition are not shown and offer no Reset, but would still override
  // a later version of it.
  const isBack = job.declared && !job.madeAtRunTime && (await cron.job(id))?.declared === null;
  if (isBack && !job.switchedOff) await cron.reset(id);
}

async function schedule(context: PageContext, _: string, values: FormValues) {
  const { cron, status } = context;
  const id = newJobId(values);
  // `schedule` would replace a job of this name without a word.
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
  return `${confirmation('schedule')} ${whyHeld(context) ?? RUNS_AT_ONCE}`;
}
