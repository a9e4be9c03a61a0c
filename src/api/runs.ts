import type { Engine } from '../engine/engine.js';
import { factsOf as jobFacts } from '../engine/jobs/progress.js';
import { bodyOf, factsOf as taskFacts } from '../engine/tasks/records.js';
import { RUNNING, type RunFacts, type RunRecord, runRecord } from '../model/run.js';
import { type Run, viewRun } from '../model/run-view.js';
import { checkQuery } from './query.js';
import type { RunsQuery } from './types.js';

const MAX_RUNNING_TASKS = 10_000;

/** The attempts that are running, in any process, and then history. */
export async function findRuns(engine: Engine, given: RunsQuery): Promise<Run[]> {
  const query = checkQuery(given, ['jobId', 'id', 'status'], 1000);
  const { id, jobId, status = 'running', limit, offset } = query;
  await engine.refresh();
  const running = (status === 'running' ? await openAttempts(engine, jobId) : [])
    .filter((run) => run.startedAt > 0 && (id === undefined || run.id === id))
    .sort((a, b) => b.startedAt - a.startedAt);
  const page = running.slice(offset, offset + limit).map((run) => runRecord(run, RUNNING, 0));
  if (query.status === 'running' || page.length === limit) return page.map(viewRun);

  const rest = { limit: limit - page.length, offset: Math.max(0, offset - running.length) };
  const ended = await engine.store.runs({ ...query, ...rest });
  // A run may have ended between the two reads.
  const isOver = (run: RunRecord) =>
    ended.some((e) => e.id === run.id && e.attempt === run.attempt && e.endedAt >= run.startedAt);
  return [...page.filter((run) => !isOver(run)), ...ended].map(viewRun);
}

async function openAttempts(engine: Engine, jobId: RunsQuery['jobId']): Promise<RunFacts[]> {
  const ofJobs = [...engine.slots.claimed]
    .filter(({ id }) => jobId === undefined || id === jobId)
    .flatMap(({ id, record }) => (record?.progress.run ? jobFacts(id, record.progress.run) : []));
  if (typeof jobId === 'string') return ofJobs;
  const tasks = await engine.store.tasks({ state: 'running', limit: MAX_RUNNING_TASKS });
  return [...ofJobs, ...tasks.map((task) => taskFacts(task, bodyOf(task), 'enqueue'))];
}
