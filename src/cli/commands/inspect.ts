import type { Health, Paging, RunStatus, Status } from '../../index.js';
import { requireSite } from '../locate.js';
import type { Call } from '../program.js';
import { clockIn, explained, jobTable, problemLines, runTable } from '../rows.js';
import { handlerHintFor, loadCron, withSite } from '../site.js';
import { oneLine } from '../text.js';

export function list(call: Call, search: string | undefined): Promise<void> {
  const { terminal } = call;
  return withSite(call, async ({ cron, status, handlerHint }) => {
    const jobs = await cron.jobs({ search });
    terminal.answer(jobs, () =>
      jobs.length > 0 ? jobTable(jobs, status.timezone, status.now) : ['No jobs.'],
    );
    if (status.paused) terminal.note('Everything is paused. "visitcron resume" ends that.');
    if (handlerHint && jobs.some(({ action }) => action?.type === 'missing'))
      terminal.note(handlerHint);
    // A job in a broken file is absent from the list, which must not pass in silence.
    await cron
      .ready()
      .catch(() => terminal.note('There are errors. "visitcron doctor" lists them.'));
  });
}

interface LogFlags extends Paging {
  status?: RunStatus;
  id?: string;
  tasks?: boolean;
}

export function log(
  call: Call,
  job: string | undefined,
  { tasks, ...query }: LogFlags,
): Promise<void> {
  if (tasks && job !== undefined) throw new Error('Name a job or give --tasks, not both.');
  return withSite(call, async ({ cron, status }) => {
    const runs = await cron.runs({ ...query, jobId: tasks ? null : job });
    if (job !== undefined && runs.length === 0 && !(await cron.job(job))) {
      // A job that was removed is still known by its history.
      const [any] = await cron.runs({ jobId: job, limit: 1 });
      if (!any) throw new Error(`There is no job "${job}". For a task, use --id.`);
    }
    call.terminal.answer(runs, () =>
      runs.length > 0 ? runTable(runs, status.timezone) : ['No runs.'],
    );
  });
}

/** Unlike the other commands, it also answers when the store cannot be opened. */
export async function doctor(call: Call): Promise<void> {
  const { terminal } = call;
  const found = requireSite(call.place);
  const cron = await loadCron(call, found);
  const status = await cron.status().catch(() => null);
  const { ok, problems: all }: Health = await cron.health();
  await cron.close();
  if (status) terminal.note(`Store: ${status.store} (times in ${status.timezone})`);
  const problems = explained(all, handlerHintFor(found));
  if (!ok) terminal.exitCode = 1;
  terminal.answer({ ok, problems, status }, () => [
    oneLine(`Config: ${found.config ?? 'none'}`),
    ...(status ? statusLines(status) : []),
    '',
    ...problemLines(problems),
  ]);
}

function statusLines({ jobs, tasks, lastTrigger, timezone }: Status): string[] {
  const counts = Object.entries(tasks).map(([state, count]) => `${count} ${state}`);
  const trigger = lastTrigger
    ? `${clockIn(timezone)(lastTrigger.at)} (${lastTrigger.by})`
    : 'never';
  return [`Jobs: ${jobs}`, `Tasks: ${counts.join(', ')}`, oneLine(`Last trigger: ${trigger}`)];
}
