import { type Kysely, sql as raw } from 'kysely';
import type { Inspection, TaskQuery, TaskRecord } from '../contract.js';
import type { Count } from '../tally.js';
import type { Database } from './database.js';
import { STAGES, stateOf, toTask } from './rows.js';
import { Stage, type Tables } from './tables.js';

function page(sql: Kysely<Tables>, wanted: TaskQuery) {
  const { id, state, kind, group, after, limit, offset = 0 } = wanted;
  let query = sql.selectFrom('tasks');
  if (id !== undefined) query = query.where('id', '=', id);
  if (kind !== undefined) query = query.where('kind', '=', kind);
  if (group !== undefined) query = query.where('group_id', '=', group);
  if (after !== undefined) {
    const start = sql.selectFrom('tasks').select('seq').where('id', '=', after);
    query = query.where('seq', '>', start);
  }
  if (state !== undefined) query = query.where('stage', 'in', STAGES[state]);
  // With stale statistics, the index of `seq` would be walked past every waiting task.
  const order = state === 'running' || state === 'failed' ? raw`seq + 0` : raw`seq`;
  return query.orderBy(order).limit(Math.min(limit, Number.MAX_SAFE_INTEGER)).offset(offset);
}

/**
 * The server stops at `maxBodies` by bytes, which it knows without reading a body. A character may
 * take several, so the page goes on from there until it has enough.
 */
export async function listTasks(database: Database, wanted: TaskQuery): Promise<TaskRecord[]> {
  const { sql } = database;
  let room = wanted.maxBodies ?? Infinity;
  if (room === Infinity) return (await database.query(page(sql, wanted).selectAll())).map(toTask);

  const tasks: TaskRecord[] = [];
  let rest = page(sql, wanted);
  do {
    const sizes = rest.select(['seq as place', raw<number>`octet_length(body)`.as('bytes')]);
    const sums = sql
      .selectFrom(sizes.as('sizes'))
      .select(['place', raw<number>`sum(bytes) over (order by place) - bytes`.as('preceded')]);
    const rows = await database.query(
      sql
        .selectFrom(sums.as('sums'))
        .innerJoin('tasks', 'seq', 'place')
        .selectAll('tasks')
        .where('preceded', '<', Math.max(room, 1))
        .orderBy('seq'),
    );
    const last = rows.at(-1);
    if (!last) break;
    for (const row of rows) {
      tasks.push(toTask(row));
      room -= row.body.length;
    }
    const next = { ...wanted, after: undefined, offset: 0, limit: wanted.limit - tasks.length };
    rest = page(sql, next).where('seq', '>', last.seq);
  } while (room > 0 && tasks.length < wanted.limit);
  return tasks;
}

const byStageAndKind = ({ sql }: Database) =>
  sql
    .selectFrom('tasks')
    .select(['stage', 'kind', raw<number>`count(*)`.as('n')])
    .groupBy(['stage', 'kind']);

export async function countByKind(database: Database, group: string | undefined): Promise<Count[]> {
  const all = byStageAndKind(database);
  // Only `line` has an index, and a task that has failed or overruns has left its line.
  const outOfLine = all.where('stage', '>=', Stage.running).where('line', 'is', null);
  const ofGroup = (name: string) =>
    all.where('line', '=', name).unionAll(outOfLine.where('group_id', '=', name));
  const rows = await database.query(group === undefined ? all : ofGroup(group));
  return rows.map(({ kind, stage, n }) => [kind, stateOf(stage), n]);
}

export async function countTasks(database: Database, withTimes: boolean): Promise<Inspection> {
  const counts = byStageAndKind(database).$if(withTimes, (query) =>
    query.select(raw<number>`min(greatest(added_at, run_at))`.as('since')),
  );
  const tasks = { waiting: 0, running: 0, failed: 0 };
  const kinds = new Set<string>();
  const earliest = new Map<string, number>();
  for (const { stage, kind, n, since = Infinity } of await database.query(counts)) {
    tasks[stateOf(stage)] += n;
    if (stateOf(stage) === 'waiting') kinds.add(kind);
    if (stage === Stage.ready || stage === Stage.delayed)
      earliest.set(kind, Math.min(since, earliest.get(kind) ?? Infinity));
  }
  const found = { tasks, waitingKinds: [...kinds], problems: [] };
  return withTimes ? { ...found, waitingSince: Object.fromEntries(earliest) } : found;
}
