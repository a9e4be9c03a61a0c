import { sql as raw } from 'kysely';
import type { Starts, TaskRecord, TaskWant } from '../../contract.js';
import { holdsOf, roomUnder, withStarts } from '../../limits.js';
import type { Database, Transaction } from '../database.js';
import type { HandOverCall, Obstacle } from '../hot-paths.js';
import { inboxHead } from '../inbox.js';
import { moveTo, toTask } from '../rows.js';
import { limitedKinds, putStarts } from '../starts.js';
import { PROMOTE_LIMIT, Stage } from '../tables.js';
import { endTasks } from '../tasks.js';

export function mysqlHandOver(database: Database, member: string): HandOverCall {
  return (ends, want, pastInbox) =>
    database.transaction(async (transaction) => {
      const ended = ends.length > 0 ? await endTasks(transaction, ends) : { accepted: [] };
      if (!want) return { ...ended, claimed: [] };
      const { logs, rooms } = await lockLimits(database, transaction, want);
      const claimed = await claimTasks(transaction, member, want, rooms, pastInbox);
      if (typeof claimed === 'string') return { ...ended, claimed };
      for (const [kind, starts] of logs) {
        const { rate } = want.limits?.[kind] ?? {};
        const count = claimed.filter((task) => task.kind === kind).length;
        if (!rate || count === 0) continue;
        logs.set(kind, withStarts(starts, rate, count, want.now));
        putStarts(database, transaction, [[kind, logs.get(kind) as Starts]]);
      }
      return { ...ended, claimed, ...holdsOf(logs, want) };
    });
}

/** Gives each limited kind's starts, and how many more of it may start. */
async function lockLimits(database: Database, { sql, read, write }: Transaction, want: TaskWant) {
  const logs = new Map<string, Starts>();
  const rooms = new Map<string, number>();
  const kinds = limitedKinds(want);
  if (kinds.length === 0) return { logs, rooms };
  // It makes the rows that are missing, and locks them all.
  write(
    database.upsert(
      'starts',
      kinds.map((id) => ({ id, json: '[]' })),
      'id',
    ),
  );
  const running = sql
    .selectFrom('tasks')
    .where('stage', '=', Stage.running)
    .whereRef('kind', '=', 'starts.id' as never);
  const count = running.select(sql.fn.countAll<number>().as('n')).as('n');
  const rows = await read(
    sql.selectFrom('starts').select(['id', 'json', count]).where('id', 'in', kinds),
  );
  for (const { id, json, n } of rows) {
    logs.set(id, JSON.parse(json));
    rooms.set(id, roomUnder(want.limits?.[id] ?? {}, n ?? 0, JSON.parse(json), want.now));
  }
  return { logs, rooms };
}

async function claimTasks(
  { sql, read, write }: Transaction,
  owner: string,
  { kinds, limit, now }: TaskWant,
  rooms: ReadonlyMap<string, number>,
  pastInbox: boolean,
): Promise<TaskRecord[] | Obstacle> {
  if (!pastInbox && (await read(inboxHead(sql))).length > 0) return 'inbox';
  // Left to its statistics, MySQL may pick an index by which it reads and locks every task.
  const due = (stage: number, index: string) =>
    raw`select seq, priority from ${raw.table('tasks')} force index (${raw.id(index)}) where stage = ${stage} and run_at <= ${now}`;
  const keys = (query: ReturnType<typeof due>) =>
    read<{ seq: number; priority: number }>(query.compile(sql).sql);

  const timers = raw`${due(Stage.delayed, 'timers')} limit ${PROMOTE_LIMIT} for update skip locked`;
  const promoted = (await keys(timers)).map(({ seq }) => seq);
  if (promoted.length > 0)
    write(sql.updateTable('tasks').set(moveTo(Stage.ready)).where('seq', 'in', promoted));
  if (promoted.length === PROMOTE_LIMIT) return 'delayed';

  const firsts = [...new Set(kinds)].map(
    (kind) =>
      raw`(${due(Stage.ready, 'claims')} and kind = ${kind} order by urgency, seq limit ${Math.min(limit, rooms.get(kind) ?? limit)} for update skip locked)`,
  );
  const seqs = (await keys(raw.join(firsts, raw` union all `)))
    .sort((a, b) => b.priority - a.priority || a.seq - b.seq)
    .slice(0, limit)
    .map(({ seq }) => seq);
  if (seqs.length === 0) return [];
  const claim = { stage: Stage.running, owner, started_at: now, attempt: raw<number>`attempt + 1` };
  write(sql.updateTable('tasks').set(claim).where('seq', 'in', seqs));
  const claimed = sql.selectFrom('tasks').selectAll().where('seq', 'in', seqs);
  return (await read(claimed.orderBy('priority', 'desc').orderBy('seq'))).map(toTask);
}
