import type { Engine } from '../engine/engine.js';
import { actionOfKind, kindOfHandler } from '../engine/tasks/records.js';
import { ALERT_TASK, isAlert } from '../model/alert.js';
import { FAILED_FOR_GOOD, type Problem } from '../model/problem.js';
import type { RunRecord } from '../model/run.js';
import { MINUTE } from '../schedule/civil.js';
import type { Inspection } from '../store/contract.js';
import { heldUntil } from '../store/limits.js';
import { type Delay, isPutOffTooLong, OVERDUE_MS, overrunAdvice, roughly } from './delay.js';

/** In a queue that is moving, tasks for an unknown handler may be another process's backlog. */
const UNCLAIMED_MS = 60 * MINUTE;
/** Behind other tasks, a task may wait for this long before that counts as starving. */
const STARVING_MS = 24 * 60 * MINUTE;
const RECENT_RUNS = 50;

/** What is wrong with the tasks. */
export async function queueProblems(
  engine: Engine,
  inspection: Inspection,
  delay: Delay,
): Promise<Problem[]> {
  const { failed, waiting } = inspection.tasks;
  const open = delay.openTasks;
  const problems =
    waiting + open.length > 0 ? await waitingProblems(engine, inspection, delay) : [];
  if (failed > 0) problems.push(await failedProblem(engine, failed));
  for (const { id, notes } of open.filter(({ startedAt }) => startedAt === 0)) {
    const message = `Task "${id}" ${overrunAdvice(notes?.error, 'task')}`;
    problems.push({ level: 'error', kind: 'failing', message });
  }
  return problems;
}

/** Their work is not done, so the owner has to be told. A failed alert must not raise another. */
async function failedProblem({ store }: Engine, failed: number): Promise<Problem> {
  const message = `${failed === 1 ? '1 task has' : `${failed} tasks have`} ${FAILED_FOR_GOOD}. Retry or cancel ${failed === 1 ? 'it' : 'them'} on the admin page, or with "visitcron queue retry --all" or "visitcron queue cancel --state failed".`;
  const isOfSite = Object.entries(await store.tally()).some(
    ([kind, tally]) => tally.failed > 0 && !kind.startsWith(kindOfHandler(ALERT_TASK)),
  );
  return { level: isOfSite ? 'error' : 'warning', kind: 'queue', message };
}

async function waitingProblems(
  engine: Engine,
  { tasks, waitingKinds, waitingSince = {}, starts = {} }: Inspection,
  delay: Delay,
): Promise<Problem[]> {
  const { store, poller, traits, options, now } = engine;
  const { retriedAt = -Infinity } = poller.settings;
  const waited = (kind: string) => {
    const { concurrency = Infinity, rate } = traits.site.limits?.[kind] ?? {};
    const running = delay.openTasks.filter(
      (task) => task.kind === kind && !delay.isDead(task.owner),
    );
    // Time spent waiting for a limit is no delay.
    if (running.length >= concurrency) return 0;
    const log = starts[kind] ?? [];
    const allowedAt = (rate && (heldUntil(log, rate, now()) ?? log.at(-1)?.[0])) ?? -Infinity;
    return delay.of(Math.max(waitingSince[kind] ?? Infinity, retriedAt, allowedAt));
  };
  // Neither an alert nor the clearing up after a dead process shows that the site's tasks get done.
  const recent = await store.runs({ jobId: null, limit: RECENT_RUNS });
  const last = recent.find((run) => !isAlert(run) && run.status !== 'interrupted');
  const open = delay.openTasks.filter((task) => !isAlert(task));
  const orphans = open.filter(({ owner }) => delay.isDead(owner));
  const isMoving =
    open.length > orphans.length || now() - (last?.endedAt ?? -Infinity) <= OVERDUE_MS;

  const problems = await putOffProblems(engine, recent);
  let longest = Math.max(0, ...orphans.map(({ startedAt }) => delay.of(startedAt || now())));
  for (const kind of waitingKinds) {
    const action = actionOfKind(kind);
    // An alert that cannot go out must not be a problem of its own.
    if (action.type === 'handler' && action.name.startsWith(ALERT_TASK)) continue;
    const why = traits.whyOnlySite(action);
    if (why) {
      const message = `Tasks are waiting that only the site can run: ${why}.`;
      problems.push({ level: 'warning', kind: 'handler', message });
    }
    const isUnknown = !why && options.executes() && !engine.tasks.kinds.includes(kind);
    if (!isUnknown) longest = Math.max(longest, waited(kind));
    else {
      const isStuck = waited(kind) > (isMoving ? UNCLAIMED_MS : OVERDUE_MS);
      const message = `Tasks are waiting for the handler "${Reflect.get(action, 'name')}", which this process does not have. Add it to the handlers option, or cancel them.`;
      problems.push({ level: isStuck ? 'error' : 'warning', kind: 'handler', message });
    }
  }
  if (longest <= OVERDUE_MS) return problems;

  const oldest = `the oldest has been due for ${roughly(longest)}`;
  const report = (kind: Problem['kind'], message: string) =>
    problems.push({ level: 'error', kind, message });
  if (!isMoving) report('overdue', `Tasks are overdue: ${oldest}. ${delay.cause}`);
  else if (keepsGrowing(engine, tasks.waiting)) {
    report(
      'queue',
      `The queue keeps growing: ${tasks.waiting} tasks wait, and ${oldest}. ${delay.cause}`,
    );
  } else if (longest > STARVING_MS && last && now() - last.scheduledAt < longest - STARVING_MS) {
    report('overdue', `Newer tasks keep going first, and ${oldest}. ${delay.cause}`);
  }
  return problems;
}

/** A task that asks for more time at every attempt never fails, so nothing else would tell of it. */
async function putOffProblems({ store }: Engine, recent: readonly RunRecord[]): Promise<Problem[]> {
  const run = recent.find(isPutOffTooLong);
  const [task] = run ? await store.tasks({ id: run.id, limit: 1 }) : [];
  if (!run || !task || task.state === 'failed' || task.attempt < run.attempt) return [];
  const message = `Task "${run.id}" has been put off again and again for over a day: ${run.error}`;
  return [{ level: 'error', kind: 'queue', message }];
}

function keepsGrowing({ poller }: Engine, waiting: number): boolean {
  const noted = (poller.settings.queueLengths ?? []).map((note) => note.waiting);
  const rises = noted.every((count, index) => count > (noted[index - 1] ?? -1));
  return noted.length >= 3 && rises && waiting >= (noted.at(-1) as number);
}
