// The buttons that act on runs, tasks and the whole site.
import { confirmation } from '../format.js';
import { parseMoment } from '../tools.js';
import { findJob } from './context.js';
import type { Operation } from './operation.js';

export const RUN_OPERATIONS = {
  runNow: {
    run: ({ cron }, id) => cron.runNow(id, { wait: false }),
    notice: 'The run was asked for. Its result appears in the history.',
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
  cancelRun: {
    run: ({ cron }, id) => cron.cancelRun(id),
    notice: confirmation('cancelRun'),
  },
  retryFailed: {
    run: ({ cron }, id) => cron.retryFailed(id, { wait: false }),
    notice: confirmation('retryFailed'),
  },
  dismissFailed: {
    run: ({ cron }, id) => cron.dismissFailed(id),
    notice: confirmation('dismissFailed'),
  },
  retryTask: { run: ({ cron }, id) => cron.retryTask(id), notice: confirmation('retryTask') },
  cancelTask: { run: ({ cron }, id) => cron.cancelTask(id), notice: confirmation('cancelTask') },
  pause: { run: ({ cron }) => cron.pause(), notice: '' },
  resume: { run: ({ cron }) => cron.resume(), notice: 'Jobs and tasks run again.' },
  takeOverStore: {
    run: ({ cron }, id) => cron.takeOverStore(id),
    notice: 'The former store’s jobs, tasks and history are now this site’s.',
  },
  dismissStore: {
    run: ({ cron }, id) => cron.dismissStore(id),
    notice: 'The former store is no longer reported. Its files stay as they are.',
  },
} satisfies Record<string, Operation>;
