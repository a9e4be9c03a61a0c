import type { Engine } from '../engine/engine.js';
import type { JobEntry } from '../engine/jobs/entry.js';
import { MAX_INTERRUPTIONS } from '../engine/outcome.js';
import type { Problem } from '../model/problem.js';
import type { RunRecord } from '../model/run.js';
import { durationInWords, periodInWords } from '../schedule/duration.js';
import type { Inspection, JobRecord } from '../store/contract.js';

const MINUTE = 60_000;
const OVERDUE_MS = 10 * MINUTE;
/** Traffic is judged on this many of the latest runs, and for a job on at least three. */
const SAMPLE = 500;
/** Visitors are served after this many jobs have been judged. */
const SLICE = 2000;
const MORE_TRIGGERS =
  'Point an uptime pinger at the beacon route, set timer: true if the process stays alive, or have a system cron call "visitcron run --due".';

const roughly = (ms: number) => durationInWords(Math.round(ms / MINUTE) * MINUTE);

/** What is wrong with the jobs and the queue. */
export async function diagnose(
  engine: Engine,
  entries: readonly JobEntry[],
  inspection: Inspection,
): Promise<Problem[]> {
  const { paused } = engine.poller.settings;
  const now = engine.now();
  const problems: Problem[] = [];
  if (paused) {
    const message = 'Everything is paused. No job or task starts until it is resumed.';
    problems.push({ level: 'warning', kind: 'paused', message });
  }
  for (const [index, entry] of entries.entries()) {
    if (index % SLICE === SLICE - 1) await new Promise(setImmediate);
    const problem =
      entry.record && entry.enabled && jobProblem(engine, entry, paused ? -Infinity : now);
    if (problem) problems.push(problem);
  }
  const runs = await engine.store.runs({ limit: SAMPLE });
  return [
    ...problems,
    ...thinTraffic(engine, runs, now),
    ...queueProblems(engine, inspection),
    ...(inspection.tasks.running > 0 ? await overrunningTasks(engine) : []),
    ...engine.clock.problems(),
  ];
}

function jobProblem(engine: Engine, entry: JobEntry, now: number): Problem | null {
  const { progress, lastRun, setup } = entry.record as JobRecord;
  const report = (kind: Problem['kind'], text: string): Problem => ({
    level: 'error',
    kind,
    jobId: entry.id,
    message: `Job "${entry.id}" ${text}`,
  });
  const { action, dueAt } = entry;
  if (entry.fault) return report('definition', `cannot be scheduled here: ${entry.fault}`);
  // The definitions report a declared job's missing handler themselves, with its file and line.
  if (action?.type === 'missing') return null;
  if (
    setup.made &&
    action?.type === 'handler' &&
    engine.options.executes() &&
    !engine.executor.canRun(action)
  ) {
    return report('handler', `needs the handler "${action.name}". Add it to the handlers option.`);
  }
  if ((progress.crashes ?? 0) >= MAX_INTERRUPTIONS) {
    return report(
      'crashed',
      `was interrupted ${progress.crashes} times in a row: its process ended during the run. It waits longer after each. Make it shorter or lighter, or set isolate.`,
    );
  }
  if (progress.owner && !progress.run?.startedAt && lastRun) {
    return report('failing', overrunAdvice(lastRun.error, 'job'));
  }
  if (lastRun?.status === 'failed' || lastRun?.status === 'timedOut') {
    return report('failing', `failed on its last run: ${lastRun.error}`);
  }
  const catchingUp =
    lastRun?.caughtUp && now - lastRun.endedAt < MINUTE && entry.settings.catchUp === 'all';
  if (now - dueAt <= OVERDUE_MS || progress.run?.asked || catchingUp) return null;
  return report('overdue', `is overdue by ${roughly(now - dueAt)}. ${MORE_TRIGGERS}`);
}

function thinTraffic(engine: Engine, runs: RunRecord[], now: number): Problem[] {
  const latenesses = new Map<string, number[]>();
  for (const { jobId, attempt, trigger, startedAt, dueAt, caughtUp } of runs) {
    if (jobId === null || attempt > 1 || trigger === 'manual') continue;
    const sample = latenesses.get(jobId) ?? [];
    latenesses.set(jobId, sample);
    if (sample.length < 21) sample.push(caughtUp || attempt === 0 ? startedAt - dueAt : 0);
  }
  return [...latenesses].flatMap(([jobId, sample]): Problem[] => {
    if (sample.length < 3) return [];
    const median = sample.sort((a, b) => a - b)[sample.length >> 1] as number;
    const entry = engine.jobs.get(jobId);
    if (median < MINUTE || !entry?.record || !entry.enabled) return [];
    const next = entry.schedule.next(now);
    const after = next && entry.schedule.next(next);
    if (!next || !after || median < after - next) return [];
    const message = `Job "${jobId}" is due every ${periodInWords(after - next)}, median ${roughly(median)} late: traffic is too thin for its schedule. ${MORE_TRIGGERS}`;
    return [{ level: 'warning', kind: 'traffic', jobId, message }];
  });
}

async function overrunningTasks({ store }: Engine): Promise<Problem[]> {
  const running = await store.tasks({ state: 'running', limit: SAMPLE });
  return running
    .filter(({ startedAt }) => startedAt === 0)
    .map(({ id, notes }) => ({
      level: 'error',
      kind: 'failing',
      message: `Task "${id}" ${overrunAdvice(notes?.error, 'task')}`,
    }));
}

function overrunAdvice(reason: string | null | undefined, subject: 'job' | 'task'): string {
  return `was told to stop (${reason}), but its code is still running, and holds the ${subject}. Have it heed its signal, or set isolate.`;
}

function queueProblems(engine: Engine, { tasks, waitingKinds }: Inspection): Problem[] {
  const known = engine.tasks.kinds;
  const unknown = engine.options.executes()
    ? waitingKinds.filter((kind) => !known.includes(kind))
    : [];
  const problems = unknown.map(
    (kind): Problem => ({
      level: 'warning',
      kind: 'handler',
      message: `Tasks are waiting for the handler "${kind.replace('handler:', '')}", which this process does not have. Add it to the handlers option, or cancel them.`,
    }),
  );
  if (tasks.failed > 0) {
    const message = `${tasks.failed === 1 ? '1 task has' : `${tasks.failed} tasks have`} failed for good. Retry or cancel ${tasks.failed === 1 ? 'it' : 'them'}.`;
    problems.push({ level: 'warning', kind: 'queue', message });
  }
  return problems;
}
