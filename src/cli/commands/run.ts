import { MINUTE } from '../../format.js';
import type { Cron, Problem, Run, Status } from '../../index.js';
import { parseMoment } from '../../tools.js';
import type { CommandContext } from '../context.js';
import { leftToSite, noteLeftWork, requireRunnable } from '../left-to-site.js';
import { runLines } from '../listings.js';
import { withProgress } from '../progress.js';
import { RunFollower } from '../run-follower.js';
import { storeFaults, tallyLines, WENT_WELL, WENT_WRONG, watchRuns } from '../run-watch.js';
import { drainOnSignal, EXIT_BY_SIGNAL } from '../signals.js';

const openLogged = (context: CommandContext) =>
  context.openSite({ error: (line: string) => context.terminal.note(line) });

type RunFlags = { due?: boolean; slot?: string };

export async function run(context: CommandContext, job: string | undefined, flags: RunFlags) {
  const { due = false, slot } = flags;
  if (due === (job !== undefined)) {
    throw new Error('Give either a job’s id, or --due for all that is due.');
  }
  return job === undefined ? runDue(context) : runOne(context, job, slot);
}

async function runOne(context: CommandContext, id: string, time?: string) {
  const { cron, status } = await context.openSite();
  const { terminal } = context;
  const job = await cron.job(id);
  const zone = job?.timezone ?? status.timezone;
  const slot = time === undefined ? undefined : parseMoment(time, zone, '--slot');
  if (slot && zone !== status.timezone) terminal.note(`--slot is read in the job’s zone, ${zone}.`);
  if (job) requireRunnable(context, job, 'Or run it from the admin page.');
  const faults = storeFaults(cron);
  await new RunFollower(cron, terminal, status, id).follow(() => cron.runNow(id, { slot }));
  if (faults[0]) throw new Error(faults[0].message);
}

async function runDue(context: CommandContext) {
  const { cron, status } = await openLogged(context);
  const { terminal } = context;
  const tally = watchRuns(cron);
  const faults = storeFaults(cron);
  const stop = drainOnSignal(cron, terminal);
  await withProgress(cron, terminal, () => cron.runDue());
  const found = stop.signalled ? [] : await blockingProblems(cron, status);
  await cron.close();

  const others = found.filter(({ kind }) => kind !== 'store' || !faults[0]);
  const problems = [...faults, ...others].map(context.withHandlerHint);
  const ok =
    tally.failed === 0 && !problems.some(({ level }) => level === 'error') && !stop.signalled;
  if (!ok) terminal.exitCode = stop.signalled ? EXIT_BY_SIGNAL : 1;
  noteLeftWork(context, found);
  const nothing = ok && problems.length === 0 ? 'Nothing was due.' : 'Nothing ran.';
  const whenNone = status.paused ? 'Nothing ran, since everything is paused.' : nothing;
  terminal.answer(
    { ok, paused: status.paused, ...tally, problems },
    tallyLines(tally, status.timezone, whenNone),
  );
}

/** What kept work from running: the store, a broken definition, or due work whose code is not here. */
async function blockingProblems(cron: Cron, { now, paused }: Status): Promise<Problem[]> {
  const { problems } = await cron.health();
  // If the jobs cannot be read, `problems` has the store's fault.
  const jobs = paused ? [] : await cron.jobs().catch(() => []);
  const due = jobs.filter(({ running, nextRunAt }) => !running && nextRunAt && nextRunAt <= now);
  const dueIds = new Set(due.map(({ id }) => id));
  const reported = problems.filter(({ level, kind, jobId }) => {
    if (kind === 'handler') return jobId === undefined || dueIds.has(jobId);
    return level === 'error' && (kind === 'store' || kind === 'definition');
  });
  return [...reported, ...leftToSite(due)];
}

export async function work(context: CommandContext, { quiet = false }) {
  const { cron, status } = await openLogged(context);
  const { terminal } = context;
  const show = (run: Run) => terminal.event(run, runLines(run, status.timezone));
  for (const event of WENT_WRONG) cron.on(event, show);
  if (!quiet) for (const event of WENT_WELL) cron.on(event, show);
  const noteLeftWorkOnce = leftWorkNotes(context, cron);
  await noteLeftWorkOnce();
  drainOnSignal(cron, terminal);
  setInterval(noteLeftWorkOnce, MINUTE).unref();
  terminal.note(`Working${status.paused ? ', once the pause has ended' : ''}. Ctrl-C stops.`);
  await cron.work();
}

/** Gives a function that names the jobs and tasks that this worker leaves alone, each once. */
function leftWorkNotes(context: CommandContext, cron: Cron): () => Promise<void> {
  const said = new Set<string>();
  const note = async () => {
    const jobs = (await cron.jobs()).filter(({ enabled }) => enabled);
    const problems = [...leftToSite(jobs), ...(await cron.health()).problems];
    const news = problems.filter(({ kind, message }) => kind === 'handler' && !said.has(message));
    for (const { message } of news) said.add(message);
    noteLeftWork(context, news);
  };
  // A fault of the store reaches the logger, and must not end the worker.
  return () => note().catch(() => {});
}
