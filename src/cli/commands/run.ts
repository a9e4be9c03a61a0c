import { counted } from '../../format.js';
import type { Cron, Problem, Run, Status } from '../../index.js';
import type { CommandContext } from '../context.js';
import { runLines, runTable } from '../listings.js';
import { withProgress } from '../progress.js';
import { drainOnSignal } from '../signals.js';

/** `run --due` lists this many runs that went well, and as many that did not. */
const MAX_LISTED = 100;
const EXIT_BY_SIGNAL = 130;
const WENT_WRONG = ['failed', 'timedOut', 'interrupted', 'cancelled'] as const;

const openLogged = (context: CommandContext) =>
  context.openSite({ error: (line: string) => context.terminal.note(line) });

export async function run(context: CommandContext, job: string | undefined, { due = false }) {
  if (due === (job !== undefined)) {
    throw new Error('Give either a job’s id, or --due for all that is due.');
  }
  return job === undefined ? runDue(context) : runOne(context, job);
}

async function runOne(context: CommandContext, id: string) {
  const { cron, status } = await context.openSite();
  const { terminal, handlerHint } = context;
  const action = (await cron.job(id))?.action;
  const needsSiteCode = action === null || action?.type === 'missing' || action?.type === 'handler';
  if (handlerHint && needsSiteCode) {
    throw new Error(`The code of job "${id}" was not found.\n${handlerHint}`);
  }
  const faults = storeFaults(cron);
  drainOnSignal(cron, terminal);
  const run = await cron.runNow(id);
  await cron.close();
  terminal.answer(run, runTable([run], status.timezone));
  if (run.status !== 'succeeded') terminal.exitCode = 1;
  if (faults[0]) throw new Error(faults[0].message);
}

async function runDue(context: CommandContext) {
  const { cron, status } = await openLogged(context);
  const { terminal, handlerHint } = context;
  const tally = watchRuns(cron);
  const faults = storeFaults(cron);
  const stop = drainOnSignal(cron, terminal);
  await withProgress(cron, terminal, () => cron.runDue());
  const found = stop.signalled ? [] : await obstacles(cron, status);
  await cron.close();

  const others = found.filter(({ kind }) => kind !== 'store' || !faults[0]);
  const problems = [...faults, ...others].map(context.withHandlerHint);
  const { runs, failed, truncated } = tally;
  const ok = failed === 0 && !problems.some(({ level }) => level === 'error') && !stop.signalled;
  if (!ok) terminal.exitCode = stop.signalled ? EXIT_BY_SIGNAL : 1;
  // Problems of the store and of files have reached the logger already.
  for (const { kind, file, message } of found)
    if (kind === 'handler' && !file) terminal.note(message);
  if (handlerHint && problems.some(({ kind }) => kind === 'handler')) terminal.note(handlerHint);
  const nothing = ok && problems.length === 0 ? 'Nothing was due.' : 'Nothing ran.';
  const more = 'More runs followed, which "visitcron log" shows';
  const total = `${truncated ? more : counted(runs.length, 'run')}; ${failed} failed.`;
  const lines =
    runs.length > 0
      ? [...runTable(runs, status.timezone), '', total]
      : [status.paused ? 'Nothing ran, since everything is paused.' : nothing];
  terminal.answer({ ok, paused: status.paused, failed, truncated, runs, problems }, lines);
}

/** It stops listening to successes once it has enough, so that a long catch-up keeps its speed. */
function watchRuns(cron: Cron) {
  const tally = { runs: [] as Run[], failed: 0, truncated: false };
  let [good, bad] = [0, 0];
  const keep = (run: Run, count: number) => {
    if (count <= MAX_LISTED) tally.runs.push(run);
    else tally.truncated = true;
  };
  const onGood = (run: Run) => {
    keep(run, ++good);
    if (good > MAX_LISTED) cron.off('succeeded', onGood).off('skipped', onGood);
  };
  cron.on('succeeded', onGood).on('skipped', onGood);
  for (const status of WENT_WRONG) {
    cron.on(status, (run) => {
      keep(run, ++bad);
      if (status === 'failed' || status === 'timedOut') tally.failed++;
    });
  }
  return tally;
}

function storeFaults(cron: Cron): Problem[] {
  const faults: Problem[] = [];
  cron.on('problem', (problem) => {
    if (problem.kind === 'store' && problem.level === 'error') faults.push(problem);
  });
  return faults;
}

/** What kept work from running: the store, a broken definition, or due work whose code is not here. */
async function obstacles(cron: Cron, { now, paused }: Status): Promise<Problem[]> {
  const { problems } = await cron.health();
  // If the jobs cannot be read, `problems` has the store's fault.
  const jobs = paused ? [] : await cron.jobs().catch(() => []);
  const due = jobs.filter(({ running, nextRunAt }) => !running && nextRunAt && nextRunAt <= now);
  const dueIds = new Set(due.map(({ id }) => id));
  const reported = problems.filter(({ level, kind, jobId }) => {
    if (kind === 'handler') return jobId === undefined || dueIds.has(jobId);
    return level === 'error' && (kind === 'store' || kind === 'definition');
  });
  const elsewhere = due
    .filter(({ action }) => action === null)
    .map(({ id }): Problem => {
      const message = `Job "${id}" is due, but only the site's own process has its code.`;
      return { level: 'warning', kind: 'handler', jobId: id, message };
    });
  return [...reported, ...elsewhere];
}

export async function work(context: CommandContext, { quiet = false }) {
  const { cron, status } = await openLogged(context);
  const { terminal, handlerHint } = context;
  const show = (run: Run) => terminal.event(run, runLines(run, status.timezone));
  for (const event of WENT_WRONG) cron.on(event, show);
  if (!quiet) cron.on('succeeded', show).on('skipped', show);
  drainOnSignal(cron, terminal);
  if (handlerHint) {
    terminal.note(
      'With no visitcron.config.js, jobs and tasks that need the site’s "handlers" are left to the site.',
    );
  }
  terminal.note(`Working${status.paused ? ', once the pause has ended' : ''}. Ctrl-C stops.`);
  await cron.work();
}
