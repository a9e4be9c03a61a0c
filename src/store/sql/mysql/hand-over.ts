import { sql as raw } from 'kysely';
import type { TaskRecord, TaskWant } from '../../contract.js';
import type { Database, Transaction } from '../database.js';
import type { HandOverCall, Obstacle } from '../hot-paths.js';
import { inboxHead } from '../inbox.js';
import { moveTo, toTask } from '../rows.js';
import { PROMOTE_LIMIT, Stage } from '../tables.js';
import { endTasks } from '../tasks.js';

export function mysqlHandOver(database: Database, member: string): HandOverCall {
  return (ends, want, pastInbox) =>
    database.transaction(async (transaction) => ({
      accepted: ends.length > 0 ? await endTasks(transaction, ends) : [],
      claimed: want ? await claimTasks(transaction, member, want, pastInbox) : [],
    }));
}

async function claimTasks(
  { sql, read, write }: Transaction,
  owner: string,
  { kinds, limit, now }: TaskWant,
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
      raw`(${due(Stage.ready, 'claims')} and kind = ${kind} order by urgency, seq limit ${limit} for update skip locked)`,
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
