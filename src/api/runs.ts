import type { Engine } from '../engine/engine.js';
import type { RunRecord } from '../model/run.js';
import { type Run, viewRun } from '../model/run-view.js';
import type { RunQuery } from '../store/contract.js';
import { openAttempts, recordsOf } from './open-attempts.js';
import { checkQuery } from './query.js';
import type { RunsQuery } from './types.js';

const FILTERS = ['jobId', 'id', 'status', 'since', 'until'];

const isSame = (a: RunRecord, b: RunRecord) =>
  a.id === b.id && a.jobId === b.jobId && a.attempt === b.attempt;

/** The attempts whose code is running, in any process, and then history. */
export async function findRuns(engine: Engine, given: RunsQuery): Promise<Run[]> {
  const { status, since, until, limit, offset, ...subject } = checkQuery(given, FILTERS, 1000);
  const statuses = status === undefined ? undefined : [status].flat();
  const wants = (one: Run['status']) => statuses?.includes(one) ?? true;
  const filter = { ...subject, statuses, since: since?.getTime(), until: until?.getTime() };
  await engine.refresh();
  const open = wants('running') || wants('cancelled') ? await openAttempts(engine, filter) : [];
  const running = wants('running') ? open : [];
  const page = await recordsOf(engine, running.slice(offset, offset + limit));
  if (statuses?.every((one) => one === 'running') || page.length === limit)
    return page.map(viewRun);

  const rest = { limit: limit - page.length, offset: Math.max(0, offset - running.length) };
  const lingering = open.flatMap(({ recorded }) => recorded ?? []);
  const ended = await historyWithout(lingering, engine, { ...filter, ...rest });
  // A run may have ended between the two reads.
  const isOver = (run: RunRecord) =>
    ended.some((other) => isSame(other, run) && other.endedAt >= run.startedAt);
  return [...page.filter((run) => !isOver(run)), ...ended].map(viewRun);
}

/** The records that are left out may lie before the page, so then it is read from the start. */
async function historyWithout(hidden: RunRecord[], { store }: Engine, query: RunQuery) {
  if (hidden.length === 0) return store.runs(query);
  const { limit, offset = 0 } = query;
  const all = await store.runs({ ...query, offset: 0, limit: offset + limit + hidden.length });
  const isHidden = (run: RunRecord) =>
    hidden.some((other) => isSame(other, run) && other.endedAt === run.endedAt);
  return all.filter((run) => !isHidden(run)).slice(offset, offset + limit);
}
