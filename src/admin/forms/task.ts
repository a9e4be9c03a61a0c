import { fingerprint } from '../access/digest.js';
import type { FormValues, PageContext } from '../context.js';
import { readAction } from './action.js';
import { readFields, TASK_FIELDS } from './field-controls.js';
import { trimmed } from './values.js';

/** The box that lets a task replace a failed one. It names the id, which may change after the tick. */
export const replaceBox = (id: string) => `replace_${fingerprint(id).slice(0, 10)}`;

/** The id that the form gives, if a failed task has it. */
export async function failedTaskId(
  { cron }: PageContext,
  values: FormValues,
): Promise<string | null> {
  const id = trimmed(values, 'name');
  return id !== undefined && (await cron.task(id))?.state === 'failed' ? id : null;
}

export const readTask = (context: PageContext, values: FormValues) => ({
  ...readAction(context, values),
  ...readFields(context, TASK_FIELDS, values),
});
