import { type Change, confirmation, DUPLICATE_TASK, isChange } from '../format.js';
import { parseMoment } from '../tools.js';
import { type FormValues, findJob, here, type PageContext } from './context.js';
import { isCode, readAction, refuseCode } from './forms/action.js';
import { readFields, TASK_FIELDS } from './forms/field-controls.js';
import { readEdit, readNewJob } from './forms/job.js';
import { link } from './html.js';
import { HttpError } from './types.js';

/** A button is named for the cron's method, except `runSlot`. Here is what follows those with no `confirmation`. */
const NOTICES = {
  runNow: 'The run was asked for. Its result appears in the history.',
  runSlot: 'The run of that slot was asked for. Its result appears in the history.',
  takeOverStore: 'The former store’s jobs, tasks and history are now this site’s.',
  dismissStore: 'The former store is no longer reported. Its files stay as they are.',
  pause: '',
  resume: 'Jobs and tasks run again.',
};

/** Stands in the address for an `enqueue` that added nothing. */
const DUPLICATE = 'duplicate';

export type OperationName = Change | keyof typeof NOTICES;

const isOperation = (name: string): name is OperationName =>
  isChange(name) || Object.hasOwn(NOTICES, name);

/** The address names the operation only, so a link cannot put words on the page. */
export function noticeOf({ query }: PageContext): string {
  const name = query.get('done') ?? '';
  if (name === DUPLICATE) return `A task with that id ${DUPLICATE_TASK}`;
  if (!isOperation(name)) return '';
  return isChange(name) ? confirmation(name) : NOTICES[name];
}

/** Does what a form asks, and gives the link to go to. */
export async function perform(context: PageContext, values: FormValues): Promise<string> {
  const { cron } = context;
  const { do: name = '', target: id = '' } = values;
  if (!isOperation(name)) throw new HttpError(400, 'The form does not say what to do.');
  if (name === 'enqueue') return enqueue(context, values);
  let next = here(context);
  if (name === 'edit') next = await edit(context, id, values);
  else if (name === 'schedule') next = await schedule(context, values);
  else if (name === 'reset') await reset(context, id);
  else if (name === 'runSlot') await runSlot(context, id, values);
  else if (name === 'runNow' || name === 'retryFailed') await cron[name](id, { wait: false });
  else await cron[name](id);
  return `${name === 'remove' ? link('jobs') : next}&done=${name}`;
}

async function runSlot(context: PageContext, id: string, values: FormValues): Promise<void> {
  const { timezone } = await findJob(context, id);
  const slot = parseMoment(values.slot ?? '', timezone, 'Slot');
  await context.cron.runNow(id, { slot, wait: false });
}

async function reset(context: PageContext, id: string): Promise<void> {
  const job = await findJob(context, id);
  // It would bring back an earlier command, script, module path or capture file.
  if (job.madeAtRunTime && isCode(job.action) && !context.allowCode) throw refuseCode();
  await context.cron.reset(id);
}

async function edit(context: PageContext, id: string, values: FormValues): Promise<string> {
  const job = await findJob(context, id);
  const changes = readEdit(context, job, values);
  // A locked job is asked anyway, for the reason that it gives.
  if (Object.keys(changes).length > 0 || !job.canBeEdited) await context.cron.edit(id, changes);
  return link('job', { id });
}

async function schedule(context: PageContext, values: FormValues): Promise<string> {
  const job = readNewJob(context, values);
  // `schedule` would replace it without a word.
  if (job.id && (await context.cron.job(job.id))) {
    throw new HttpError(409, `There is already a job "${job.id}". Choose another name.`);
  }
  return link('job', { id: (await context.cron.schedule(job)).id });
}

async function enqueue(context: PageContext, values: FormValues): Promise<string> {
  const action = readAction(context, values);
  const fields = readFields(context, TASK_FIELDS, values);
  const { added } = await context.cron.enqueue({ ...action, ...fields });
  return link('queue', { done: added ? 'enqueue' : DUPLICATE });
}
