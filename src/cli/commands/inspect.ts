import { counted, timestamp } from '../../format.js';
import type { Status } from '../../index.js';
import type { CommandContext } from '../context.js';
import { adviceOf, whyLeftToSite } from '../left-to-site.js';
import { jobTable, problemTable } from '../listings.js';
import { requireSite } from '../locate.js';
import { oneLine } from '../text.js';

const ON_FAILED_SLOTS =
  '"visitcron retry JOB" runs failed slots again, and "visitcron dismiss JOB" accepts failures.';
const ON_FAILURES =
  '"visitcron log JOB --stack" shows where a job failed, and "visitcron dismiss JOB" accepts that.';

export async function list(context: CommandContext, search: string | undefined) {
  const { terminal } = context;
  const { cron, status } = await context.openSite();
  const jobs = await cron.jobs({ search });
  terminal.answer(jobs, await jobTable(cron, jobs, status));
  if (status.paused) terminal.note('Everything is paused. "visitcron resume" ends that.');
  const lacksCode = jobs.some(({ action }) => action?.type === 'missing');
  const isLeft = jobs.some((job) => job.problem && whyLeftToSite(job));
  if (isLeft || (lacksCode && context.handlerHint)) terminal.note(adviceOf(context));
  if (jobs.some(({ failedSlots }) => failedSlots)) terminal.note(ON_FAILED_SLOTS);
  else if (jobs.some(({ failure }) => failure !== null)) terminal.note(ON_FAILURES);
  // A job in a broken file is absent from the list, which must not pass in silence.
  await cron.ready().catch(() => terminal.note('There are errors. "visitcron doctor" lists them.'));
}

/** Unlike the other commands, it also answers when the store cannot be opened. */
export async function doctor(context: CommandContext) {
  const location = requireSite(context.siteFlags);
  const cron = await context.loadCron(location);
  const status = await cron.status().catch(() => null);
  const health = await cron.health();
  await cron.close();
  if (status) context.noteStore(status);
  const problems = health.problems.map(context.withHandlerHint);
  if (!health.ok) context.terminal.exitCode = 1;
  context.terminal.answer({ ok: health.ok, problems, status }, [
    oneLine(`Config: ${location.config ?? 'none'}`),
    ...(status ? statusLines(status) : []),
    // Without the config, nothing tells which alerts the site has.
    ...(status && location.config ? [`Alerts: ${status.alerts.join(', ') || 'none'}`] : []),
    '',
    ...problemTable(problems),
  ]);
  const hasFailed = problems.some(({ kind, jobId }) => kind === 'failing' && jobId !== undefined);
  if (hasFailed && !context.terminal.json) context.terminal.note(ON_FAILURES);
}

function statusLines({ jobs, tasks, lastTrigger, timezone }: Status): string[] {
  const counts = Object.entries(tasks).map(([state, count]) => `${counted(count)} ${state}`);
  const trigger = lastTrigger && `${timestamp(lastTrigger.at, timezone)} (${lastTrigger.by})`;
  return [
    `Jobs: ${counted(jobs)}`,
    `Tasks: ${counts.join(', ')}`,
    oneLine(`Last trigger: ${trigger ?? 'never'}`),
  ];
}
