import { counted, timestamp } from '../../format.js';
import type { RunsQuery, Status } from '../../index.js';
import type { CommandContext } from '../context.js';
import { jobTable, problemTable, runTable } from '../listings.js';
import { requireSite } from '../locate.js';
import { oneLine } from '../text.js';

export async function list(context: CommandContext, search: string | undefined) {
  const { terminal } = context;
  const { cron, status } = await context.openSite();
  const jobs = await cron.jobs({ search });
  terminal.answer(jobs, jobTable(jobs, status));
  if (status.paused) terminal.note('Everything is paused. "visitcron resume" ends that.');
  const lacksCode = jobs.some(({ action }) => action?.type === 'missing');
  if (lacksCode && context.handlerHint) terminal.note(context.handlerHint);
  // A job in a broken file is absent from the list, which must not pass in silence.
  await cron.ready().catch(() => terminal.note('There are errors. "visitcron doctor" lists them.'));
}

type LogFlags = RunsQuery & { tasks?: boolean };

export async function log(context: CommandContext, job: string | undefined, flags: LogFlags) {
  const { tasks, ...query } = flags;
  if (tasks && job !== undefined) throw new Error('Name a job or give --tasks, not both.');
  const { cron, status } = await context.openSite();
  const runs = await cron.runs({ ...query, jobId: tasks ? null : job });
  if (job !== undefined && runs.length === 0 && !(await cron.job(job))) {
    // A job that was removed is still known by its history.
    const [any] = await cron.runs({ jobId: job, limit: 1 });
    if (!any) throw new Error(`There is no job "${job}". For a task, use --id.`);
  }
  context.terminal.answer(runs, runTable(runs, status.timezone));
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
    '',
    ...problemTable(problems),
  ]);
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
