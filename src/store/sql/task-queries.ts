import { type Kysely, sql as raw } from 'kysely';
import type { Inspection, TaskPage, TaskQuery, TaskRecord } from '../contract.js';
import type { Count } from '../tally.js';
import type { Database } from './database.js';
import { STAGES, stateOf, toTask } from './rows.js';
import { Stage, type Tables } from './tables.js';

function page(sql: Kysely<Tables>, wanted: TaskQuery, afterSeq: number | undefined) {
  const { id, state, kind, group, after, limit, offset = 0 } = wanted;
  let query = sql.selectFrom('tasks');
  if (id !== undefined) query = query.where('id', '=', id);
  if (kind !== undefined) query = query.where('kind', '=', kind);
  if (group !== undefined) query = query.where('group_id', '=', group);
  if (after !== undefined) {
    const start = sql.selectFrom('tasks').select('seq').where('id', '=', after);
    query = query.where('seq', '>', start);
  }
  if (afterSeq !== undefined) query = query.where('seq', '>', afterSeq);
  if (state !== undefined) query = query.where('stage', 'in', STAGES[state]);
  // With stale statistics, the index of `seq` would be walked past every waiting task.
  const order = state === 'running' || state === 'failed' ? raw`seq + 0` : raw`seq`;
  return query.orderBy(order).limit(Math.min(limit, Number.MAX_SAFE_INTEGER)).offset(offset);
}

/** The server stops at `room` by bytes, which it knows without reading a body. */
function within(sql: Kysely<Tables>, room: number, tasks: ReturnType<typeof page>) {
  const sizes = tasks.select(['seq as position', raw<number>`octet_length(body)`.as('bytes')]);
  const preceding = raw<number>`sum(bytes) over (order by ${raw.ref('position')}) - bytes`;
  const sums = sql.selectFrom(sizes.as('sizes')).select(['position', preceding.as('preceded')]);
  return sql
    .selectFrom(sums.as('sums'))
    .innerJoin('tasks', 'seq', 'position')
    .selectAll('tasks')
    .where('preceded', '<', Math.max(room, 1))
    .orderBy('seq');
}

/** Its cursor is the `seq` of the page's last task. */
export async function listTasks(
  database: Database,
  wanted: TaskQuery,
  afterSeq: number | undefined,
): Promise<TaskPage> {
  const { sql } = database;
  const tasks: TaskRecord[] = [];
  let room = wanted.maxBodies ?? Infinity;
  let rest = page(sql, wanted, afterSeq);
  for (;;) {
    const rows = await database.query(
      room === Infinity ? rest.selectAll() : within(sql, room, rest),
    );
    for (const row of rows) {
      tasks.push(toTask(row));
      room -= row.body.length;
    }
    const cursor = rows.at(-1)?.seq;
    const limit = wanted.limit - tasks.length;
    if (limit === 0 || room <= 0) return { tasks, cursor };
    if (cursor === undefined || room === Infinity) return { tasks };
    // A character may take several bytes, so the server may have stopped too soon.
    rest = page(sql, { ...wanted, after: undefined, offset: 0, limit }, cursor);
  }
}

const byStageAndKind = ({ sql }: Database) =>
  sql
    .selectFrom('tasks')
    .select(['stage', 'kind', raw<number>`count(*)`.as('n')])
    .groupBy(['stage', 'kind']);

export async function countByKind(database: Database, group: string | undefined): Promise<Count[]> {
  const all = byStageAndKind(database);
  // Only `line` has an index, and a task that has failed has left its line.
  const outOfLine = all.where('stage', '=', Stage.failed).where('line', 'is', null);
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
