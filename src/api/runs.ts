import type { Engine } from '../engine/engine.js';
import type { RunRecord } from '../model/run.js';
import { type Run, viewRun } from '../model/run-view.js';
import { openAttempts, withAdvances } from './open-attempts.js';
import { checkQuery } from './query.js';
import type { RunsQuery } from './types.js';

/** The attempts that are running, in any process, and then history. */
export async function findRuns(engine: Engine, given: RunsQuery): Promise<Run[]> {
  const query = checkQuery(given, ['jobId', 'id', 'status'], 1000);
  const { status = 'running', limit, offset } = query;
  await engine.refresh();
  const running = status === 'running' ? await openAttempts(engine, query) : [];
  const page = await withAdvances(engine, running.slice(offset, offset + limit));
  if (query.status === 'running' || page.length === limit) return page.map(viewRun);

  const rest = { limit: limit - page.length, offset: Math.max(0, offset - running.length) };
  const ended = await engine.store.runs({ ...query, ...rest });
  // A run may have ended between the two reads.
  const isOver = (run: RunRecord) =>
    ended.some((e) => e.id === run.id && e.attempt === run.attempt && e.endedAt >= run.startedAt);
  return [...page.filter((run) => !isOver(run)), ...ended].map(viewRun);
}
