import { type Change, confirmation } from '../../format.js';
import type { Cron, EditInput } from '../../index.js';
import type { CommandContext } from '../context.js';
import { type FlagValues, inputOf, JOB_FLAGS } from '../field-flags.js';
import { jobTable } from '../listings.js';
import { oneLine } from '../text.js';

/** Answers with the job as it is after the change. */
export async function confirm(
  { terminal }: CommandContext,
  cron: Cron,
  change: Change,
  id: string,
) {
  const [job, status] = [await cron.job(id), await cron.status()];
  terminal.answer(job ?? { id }, [
    oneLine(confirmation(change, id)),
    ...(job ? ['', ...(await jobTable(cron, [job], status))] : []),
  ]);
}

/** The command that calls this method of the cron with a job's id. */
export function change(method: 'enable' | 'disable' | 'reset' | 'remove') {
  return async (context: CommandContext, id: string) => {
    const { cron } = await context.openSite();
    await cron[method](id);
    await confirm(context, cron, method, id);
  };
}

export async function cancel(context: CommandContext, id: string, flags: { id?: string }) {
  const { cron } = await context.openSite();
  await cron.cancelRun(id, { runId: flags.id });
  await confirm(context, cron, 'cancelRun', id);
}

export async function edit(context: CommandContext, id: string, flags: FlagValues) {
  if (Object.keys(flags).length === 0) {
    throw new Error(
      'Say what to change, such as --schedule. "visitcron edit --help" lists it all.',
    );
  }
  const { cron, status } = await context.openSite();
  await cron.edit(id, inputOf(JOB_FLAGS, flags, status.timezone));
  await confirm(context, cron, 'edit', id);
}

export async function schedule(context: CommandContext, id: string | undefined, flags: FlagValues) {
  const { cron, status } = await context.openSite();
  const job = inputOf<EditInput>(JOB_FLAGS, flags, status.timezone);
  const made = await cron.schedule({ ...job, id });
  // It may have replaced a job of that id, so "added" would not always be true.
  await confirm(context, cron, 'edit', made.id);
  context.noteUnknownHandler(status, job.handler);
}

export async function pause(context: CommandContext) {
  const { cron } = await context.openSite();
  await cron.pause();
  const message =
    'Paused. Runs in progress finish or are suspended, and nothing starts until "visitcron resume".';
  context.terminal.answer({ paused: true }, [message]);
}

export async function resume(context: CommandContext) {
  const { cron } = await context.openSite();
  await cron.resume();
  context.terminal.answer({ paused: false }, ['Resumed.']);
}
