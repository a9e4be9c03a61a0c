// The buttons that act on runs, tasks and the whole site.
import { currentRunOfJob } from '../current-run.js';
import { confirmation, counted } from '../format.js';
import { parseMoment } from '../tools.js';
import { testAlert } from './alerts.js';
import { type FormValues, findJob, here, type PageContext } from './context.js';
import { link } from './html.js';
import { isAtFailedSlot, slotOf } from './job-components.js';
import type { Operation } from './operation.js';
import { TASK_OPERATIONS } from './task-operations.js';
import { HttpError } from './types.js';

const ASKED = 'The run was asked for. Its result appears in the history.';

export const RUN_OPERATIONS = {
  ...TASK_OPERATIONS,
  runNow: { run: ({ cron }, id) => cron.runNow(id, { wait: false }), notice: ASKED },
  runAgain: {
    run: runAgain,
    notice: ASKED,
    // A slot keeps its id, and so its page.
    next: (context, id, { run }) =>
      slotOf(run) ? here(context, { offset: null }) : link('job', { id }),
  },
  runSlot: {
    async run(context, id, values) {
      const { timezone } = await findJob(context, id);
      const slot = parseMoment(values.slot ?? '', timezone, 'Slot');
      await context.cron.runNow(id, { slot, wait: false });
    },
    notice: 'The run of that slot was asked for. Its result appears in the history.',
    hasFields: true,
  },
  cancelRun: { run: cancelRun, notice: 'The run was cancelled.' },
  stopRetrying: { run: stopRetrying, notice: 'The retrying of the failed slots was cancelled.' },
  retryFailed: {
    run: ({ cron }, id) => cron.retryFailed(id, { wait: false }),
    notice: 'A retry of the failed slots was asked for.',
  },
  dismissFailed: { run: dismissFailed, notice: confirmation('dismissFailed') },
  pause: { run: ({ cron }) => cron.pause(), notice: '' },
  resume: { run: ({ cron }) => cron.resume(), notice: 'The pause was ended.' },
  testAlert: { run: testAlert, notice: 'A test alert was asked for.' },
  takeOverStore: { run: takeOverStore, notice: 'The former store was taken over.' },
  dismissStore: {
    run: ({ cron }, id) => cron.dismissStore(id),
    notice: 'The former store is no longer reported. Its files stay as they are.',
  },
} satisfies Record<string, Operation>;

async function runAgain(context: PageContext, id: string, { run }: FormValues): Promise<void> {
  const { pendingRun } = await findJob(context, id);
  // Otherwise `runNow` would start that one instead.
  if (pendingRun && pendingRun.id !== run) {
    throw new HttpError(409, `Job "${id}" has another run waiting. Run or cancel that first.`);
  }
  const [last] = await context.cron.runs({ jobId: id, id: run, limit: 1 });
  if (last?.status === 'succeeded') {
    throw new HttpError(
      409,
      'That run has succeeded since the page was made, so it was not run again.',
    );
  }
  const slot = pendingRun ? null : slotOf(run);
  await context.cron.runNow(id, { wait: false, ...(slot && { slot }) });
}

async function cancelRun({ cron }: PageContext, id: string, { run: runId }: FormValues) {
  await cron.cancelRun(id, { runId });
  const [left] = await cron.runs({ jobId: id, id: runId, status: 'running', limit: 1 });
  return left && 'The run was told to stop. It counts as running until its code has ended.';
}

async function stopRetrying(context: PageContext, id: string): Promise<void> {
  const job = await findJob(context, id);
  if (!isAtFailedSlot(job, await currentRunOfJob(context.cron, job))) {
    throw new HttpError(
      409,
      `Job "${id}" is not retrying a failed slot, so nothing was cancelled.`,
    );
  }
  await context.cron.cancelRun(id);
}

async function dismissFailed(context: PageContext, id: string, { slots }: FormValues) {
  const count = (await findJob(context, id)).failedSlots?.count ?? 0;
  if (count > Number(slots ?? count)) {
    const what = counted(count, 'failed slot');
    throw new HttpError(
      409,
      `That would give up ${what}, so nothing was dismissed. Look at the job's page first.`,
    );
  }
  await context.cron.dismissFailed(id);
}

async function takeOverStore({ cron }: PageContext, folder: string): Promise<string> {
  const { jobs, tasks, runs } = await cron.takeOverStore(folder);
  return `The former store was taken over. It held ${counted(jobs, 'job')}, ${counted(tasks, 'task')} and ${counted(runs, 'run')}.`;
}
