import { currentRunOfJob } from '../../current-run.js';
import { failedSlotsInWords } from '../../format.js';
import type { CommandContext } from '../context.js';
import { requireRunnable } from '../left-to-site.js';
import { storeFaults, tallyLines, watchRuns } from '../run-watch.js';
import { drainOnSignal, EXIT_BY_SIGNAL } from '../signals.js';
import { confirm } from './jobs.js';

export async function retry(context: CommandContext, id: string, { wait = true }) {
  const { cron, status } = await context.openSite();
  const { terminal } = context;
  const before = await cron.job(id);
  if (before && !before.failedSlots) {
    throw new Error(
      `Job "${id}" has no failed slots. "visitcron run" runs it now, or with --slot for a past slot.`,
    );
  }
  if (!wait) {
    await cron.retryFailed(id, { wait });
    await confirm(context, cron, 'retryFailed', id);
    return terminal.note('The site runs them at its next trigger.');
  }
  if (before) requireRunnable(context, before, 'Or add --no-wait, to have the site run them.');
  const tally = watchRuns(cron);
  const faults = storeFaults(cron);
  const stop = drainOnSignal(cron, terminal);
  await cron.retryFailed(id);
  // A signal has closed the cron.
  const job = stop.signalled ? null : await cron.job(id);
  const current = job && (await currentRunOfJob(cron, job));
  await cron.close();

  // A slot stays among the failed until its run has succeeded, which a suspended one still may.
  const isGoingOn = current?.status === 'suspended';
  const ok = !stop.signalled && (isGoingOn || !job?.failedSlots) && tally.failed === 0;
  if (!ok) terminal.exitCode = stop.signalled ? EXIT_BY_SIGNAL : 1;
  const lines = tallyLines(tally, status.timezone, 'Nothing ran.');
  const left = job && failedSlotsInWords(job, status);
  if (!stop.signalled) lines.push(left ? `It still has ${left}.` : 'No failed slot is left.');
  if (job?.failedSlots && (job.running || job.pendingRun)) {
    lines.push(
      `The retry goes on at a later trigger, as the job has a run ${job.running ? 'in progress' : 'waiting'}.`,
    );
  }
  terminal.answer({ ok, ...tally, job }, lines);
  if (faults[0]) throw new Error(faults[0].message);
}

export async function dismiss(context: CommandContext, id: string) {
  const { cron, status } = await context.openSite();
  const before = await cron.job(id);
  await cron.dismissFailed(id);
  await confirm(context, cron, 'dismissFailed', id);
  // Once the history has been trimmed, nothing else says which they were.
  const slots = before && failedSlotsInWords(before, status);
  if (slots)
    context.terminal.note(`Given up: ${slots}. "visitcron run" with --slot can still run one.`);
}
