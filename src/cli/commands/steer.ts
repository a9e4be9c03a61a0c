import type { Cron } from '../../index.js';
import { type JobFlags, jobInput } from '../input.js';
import type { Call } from '../program.js';
import { jobTable } from '../rows.js';
import { warnOfHandler, withSite } from '../site.js';
import { oneLine } from '../text.js';

/** Answers with the job as it is after `change`. */
function changing(call: Call, id: string, done: string, change: (cron: Cron) => Promise<void>) {
  return withSite(call, async ({ cron }) => {
    await change(cron);
    await showJob(call, cron, id, done);
  });
}

async function showJob({ terminal }: Call, cron: Cron, id: string, done: string): Promise<void> {
  const [job, { timezone, now }] = [await cron.job(id), await cron.status()];
  terminal.answer(job ?? { id }, () => [
    oneLine(`${done} "${id}".`),
    ...(job ? ['', ...jobTable([job], timezone, now)] : []),
  ]);
}

export const enable = (call: Call, id: string) =>
  changing(call, id, 'Enabled', (cron) => cron.enable(id));

export const disable = (call: Call, id: string) =>
  changing(call, id, 'Disabled', (cron) => cron.disable(id));

export const reset = (call: Call, id: string) =>
  changing(call, id, 'Reset', (cron) => cron.reset(id));

export const remove = (call: Call, id: string) =>
  changing(call, id, 'Removed', (cron) => cron.remove(id));

export const cancel = (call: Call, id: string) =>
  changing(call, id, 'Cancelled the run of', (cron) => cron.cancelRun(id));

export function edit(call: Call, id: string, flags: JobFlags): Promise<void> {
  const changes = jobInput(flags);
  if (Object.keys(changes).length === 0) {
    throw new Error(
      'Say what to change, such as --schedule. "visitcron edit --help" lists it all.',
    );
  }
  return changing(call, id, 'Edited', (cron) => cron.edit(id, changes));
}

export function schedule(call: Call, id: string | undefined, flags: JobFlags): Promise<void> {
  const job = jobInput(flags);
  return withSite(call, async (site) => {
    const made = await site.cron.schedule({ ...job, id });
    await showJob(call, site.cron, made.id, 'Scheduled');
    warnOfHandler(call, site, job.handler);
  });
}

export const pause = (call: Call) =>
  withSite(call, async ({ cron }) => {
    await cron.pause();
    const said = 'Paused. Runs in progress finish, and nothing starts until "visitcron resume".';
    call.terminal.answer({ paused: true }, () => [said]);
  });

export const resume = (call: Call) =>
  withSite(call, async ({ cron }) => {
    await cron.resume();
    call.terminal.answer({ paused: false }, () => ['Resumed.']);
  });
