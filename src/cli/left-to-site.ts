// Work that the command line cannot run as the site would, and how it says so.
import { counted } from '../format.js';
import type { Cron, JobInfo, Problem } from '../index.js';
import type { CommandContext } from './context.js';

const MAX_NOTED = 20;
const CONFIG_DIFFERS =
  'To run such work here, set all of that up in the config, and have the app import its cron from there.';

/** A sentence on why only the site can run the job. Null if it can run here, or nowhere. */
export function whyLeftToSite({ action, problem }: JobInfo): string | null {
  if (action === null) return 'Only the site can run it: its code is in the site’s own process.';
  return problem?.startsWith('Only the site') ? problem : null;
}

const isLeftToSite = ({ kind, message }: Problem) =>
  kind === 'handler' && /only the site/i.test(message);

export const adviceOf = ({ handlerHint }: CommandContext) => handlerHint ?? CONFIG_DIFFERS;

/** A warning for each of these jobs that only the site can run. */
export function leftToSite(jobs: JobInfo[]): Problem[] {
  return jobs.flatMap((job): Problem[] => {
    const why = whyLeftToSite(job);
    if (why === null) return [];
    const message = `Job "${job.id}" is left to the site. ${why}`;
    return [{ level: 'warning', kind: 'handler', jobId: job.id, message }];
  });
}

/** Says which work lacks its code or its surroundings here, and then once what to do. */
export function noteLeftWork(context: CommandContext, problems: Problem[]): void {
  const { terminal, handlerHint } = context;
  const lacking = problems.filter(({ kind }) => kind === 'handler');
  // Problems of files have reached the logger already.
  const unsaid = lacking.filter(({ file }) => !file);
  for (const { message } of unsaid.slice(0, MAX_NOTED)) terminal.note(message);
  if (unsaid.length > MAX_NOTED) {
    terminal.note(`And ${counted(unsaid.length - MAX_NOTED)} more, which "visitcron list" shows.`);
  }
  if (lacking.some((problem) => handlerHint || isLeftToSite(problem)))
    terminal.note(adviceOf(context));
}

/** For a command that waits for this task: says so if it has not begun and may need the site. */
export async function noteLeftTasks(context: CommandContext, cron: Cron, id: string) {
  if ((await cron.task(id))?.attempt !== 0) return;
  const left = (await cron.health()).problems.filter((one) => !one.jobId && isLeftToSite(one));
  if (left.length === 0) return;
  noteLeftWork(context, left);
  context.terminal.note(
    'Such a task starts at the site’s next trigger. This command waits, and Ctrl-C leaves the task in the queue.',
  );
}

/** Throws before anything is asked of the store, so that a refusal uses up nothing. */
export function requireRunnable(context: CommandContext, job: JobInfo, otherWay: string): void {
  const isNamed = job.action?.type === 'missing' || job.action?.type === 'handler';
  const why = whyLeftToSite(job) ?? (context.handlerHint && isNamed && 'Its code was not found.');
  if (why)
    throw new Error(`Job "${job.id}" was not run. ${why}\n${adviceOf(context)}\n${otherWay}`);
}
