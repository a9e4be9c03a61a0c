// The buttons that start and cancel the runs of a job, and deal with its failures.

import { currentRunOfJob } from '../../current-run.js';
import { confirmation, counted } from '../../format.js';
import { parseMoment } from '../../tools.js';
import { type FormValues, findJob, here, type PageContext } from '../context.js';
import { HttpError } from '../http-error.js';
import { isAtFailedSlot, slotOf } from '../open-run.js';
import { link } from '../ui/html.js';
import type { Operation } from './operation.js';

const ASKED = 'The run was asked for. Its result appears in the history.';

export const RUN_OPERATIONS = {
  runNow: { run: ({ cron }, id) => cron.runNow(id, { wait: false }), notice: ASKED },
  runAgain: {
    run: runAgain,
    notice: ASKED,
    // A slot that is run again keeps its id, so this page will show the new attempt.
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
} satisfies Record<string, Operation>;

async function runAgain(context: PageContext, id: string, { run }: FormValues): Promise<void> {
  const { pendingRun } = await findJob(context, id);
  // `runNow` would start the waiting run, and not the one that was asked for.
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
