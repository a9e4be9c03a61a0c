import type { Cron, RunStatus, RunsQuery } from '../../index.js';
import { FAILURES, parseMoment } from '../../tools.js';
import type { CommandContext } from '../context.js';
import { type RunDetails, runTable } from '../listings.js';
import { LogFollower } from '../log-follower.js';

interface LogFlags extends RunDetails {
  limit: number;
  offset?: number;
  id?: string;
  status?: RunStatus;
  failed?: boolean;
  since?: string;
  until?: string;
  tasks?: boolean;
  follow?: boolean;
}

export async function log(context: CommandContext, job: string | undefined, flags: LogFlags) {
  const { limit, offset, tasks, stack, steps } = flags;
  if (tasks && job !== undefined) throw new Error('Name a job or give --tasks, not both.');
  const { cron, status } = await context.openSite();
  const { timezone } = status;
  const timeOf = (flag: 'since' | 'until') =>
    flags[flag] === undefined ? undefined : parseMoment(flags[flag], timezone, `--${flag}`);
  const filter: RunsQuery = {
    jobId: tasks ? null : job,
    id: flags.id,
    status: flags.failed ? FAILURES : flags.status,
    since: timeOf('since'),
    until: timeOf('until'),
  };
  if (job !== undefined) await requireJob(cron, job);
  if (flags.follow) {
    const stop = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
    context.terminal.note('Following until Ctrl-C, oldest first.');
    const follower = new LogFollower(cron, context.terminal, filter, { stack, steps, timezone });
    return follower.follow(limit, stop.signal);
  }
  const runs = await cron.runs({ ...filter, limit, offset });
  context.terminal.answer(runs, runTable(runs, timezone, { stack, steps }));
}

/** A job that was removed is still known by its history. */
async function requireJob(cron: Cron, id: string): Promise<void> {
  if ((await cron.job(id)) || (await cron.runs({ jobId: id, limit: 1 })).length > 0) return;
  throw new Error(`There is no job "${id}". For a task, use --id.`);
}
