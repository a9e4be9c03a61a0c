import type { HandOver, Starts, TaskEnd, TaskRecord, TaskWant } from '../../contract.js';
import { holdsOf } from '../../limits.js';
import { keyOf } from '../../saves.js';
import type { Database } from '../database.js';
import type { HandOverCall, Obstacle } from '../hot-paths.js';
import { toTask } from '../rows.js';
import { limitedKinds } from '../starts.js';
import { Stage, type TaskRow } from '../tables.js';
import { endTasks } from '../tasks.js';
import { CLAIMED_COLUMNS } from './hand-over-function.js';
import type { Values } from './values.js';

/** A bookmark is dropped this often, since a failover can reuse the transaction ids in it. */
const BOOKMARK_MS = 5000;

/** Where the SQL function `hand_over` found the first ready tasks, and starts next time. */
type Bookmark = [snapshot?: string, kinds?: string[], priorities?: number[], starts?: number[]];

type ClaimedRow = TaskRow & { seq: number };
/** Each is null if nothing was claimed. */
type Columns = Record<(typeof CLAIMED_COLUMNS)[number], unknown[] | null>;

interface Answer {
  /** Positions among the ends, from 1. */
  accepted: number[] | null;
  claimed?: Columns;
  /** For each limited kind, its starts as JSON, or null if none of it was ready. */
  logs?: (string | null)[];
  obstacle?: Obstacle;
  bookmark?: Bookmark;
}

export function postgresHandOver(
  database: Database,
  member: string,
  { literal, texts, numbers }: Values,
): HandOverCall {
  let last = { bookmark: [] as Bookmark, kinds: '', until: 0 };

  async function call(
    ends: readonly TaskEnd[],
    want: TaskWant | null,
    pastInbox: boolean,
  ): Promise<Answer> {
    const kinds = texts(want?.kinds ?? []);
    const now = performance.now();
    const from =
      last.kinds === kinds && now < last.until
        ? last
        : { bookmark: [] as Bookmark, kinds, until: now + BOOKMARK_MS };
    const [snapshot = null, laneKinds, priorities, starts] = from.bookmark;
    const limited = want ? limitedKinds(want) : [];
    const limits = limited.map((kind) => want?.limits?.[kind]);
    const values = [
      texts(ends.map(({ id }) => id)),
      texts(ends.map(({ owner }) => (owner === member ? null : owner))),
      numbers(
        ends.map(({ attempt }) => attempt),
        'integer',
      ),
      texts(ends.map(({ run }) => run?.id ?? null)),
      texts(ends.map(({ run }) => run?.status ?? null)),
      numbers(
        ends.map(({ run }) => run?.startedAt ?? null),
        'float8',
      ),
      texts(ends.map(({ run }) => run && JSON.stringify(run))),
      texts(
        ends.some(({ hasSaves }) => hasSaves)
          ? ends.map(({ id }) => keyOf({ of: 'task', id }))
          : [],
      ),
      literal(member),
      kinds,
      literal(Math.min(want?.limit ?? 0, 2 ** 31 - 1)),
      literal(want?.now ?? 0),
      String(pastInbox),
      literal(snapshot),
      texts(laneKinds ?? []),
      numbers(priorities ?? [], 'integer'),
      numbers(starts ?? [], 'bigint'),
      texts(limited),
      numbers(
        limits.map((limit) => limit?.concurrency ?? null),
        'bigint',
      ),
      numbers(
        limits.map((limit) => limit?.rate?.count ?? null),
        'bigint',
      ),
      numbers(
        limits.map((limit) => limit?.rate?.window ?? null),
        'float8',
      ),
    ];
    const [{ answer }] = (await database.query<unknown>(
      `select ${database.dialect.qualified}hand_over(${values.join()}) as answer`,
    )) as [{ answer: Answer }];
    if (answer.bookmark) last = { ...from, bookmark: answer.bookmark };
    return answer;
  }

  const record = (ends: readonly TaskEnd[]) =>
    database.transaction((transaction) => endTasks(transaction, ends));

  /** An end that the function has refused is late, or is that of a task with a successor. */
  async function recordRest(
    ends: readonly TaskEnd[],
    positions: Set<number>,
  ): Promise<Omit<HandOver, 'claimed'>> {
    if (positions.size === ends.length) return { accepted: ends.map(() => true) };
    const rest = await record(ends.filter((_, index) => !positions.has(index + 1)));
    const later = rest.accepted.values();
    return {
      ...rest,
      accepted: ends.map((_, index) => positions.has(index + 1) || !!later.next().value),
    };
  }

  return async (ends, want, pastInbox) => {
    // The function knows only ends that each remove another task. The rest are rare.
    const isRare =
      ends.some(({ next }) => next !== null) ||
      new Set(ends.map(({ id }) => id)).size < ends.length;
    const recorded = isRare ? await record(ends) : null;
    if (recorded && !want) return { ...recorded, claimed: [] };
    const answer = await call(recorded ? [] : ends, want, pastInbox);
    const ended = recorded ?? (await recordRest(ends, new Set(answer.accepted)));
    if (!want || !answer.claimed) return { ...ended, claimed: answer.obstacle ?? [] };
    const logs = limitedKinds(want).map((kind, index): [string, Starts] => [
      kind,
      JSON.parse(answer.logs?.[index] ?? '[]'),
    ]);
    return { ...ended, ...holdsOf(logs, want), claimed: tasksOf(answer.claimed, member, want.now) };
  };
}

/** The claimed tasks, in the order in which to start them. */
function tasksOf(columns: Columns, owner: string, now: number): TaskRecord[] {
  const rows = (columns.seq ?? []).map((_, index) => {
    const row: Record<string, unknown> = { stage: Stage.running, owner, started_at: now };
    for (const name of CLAIMED_COLUMNS) row[name] = columns[name]?.[index];
    return row as unknown as ClaimedRow;
  });
  return rows.sort((a, b) => b.priority - a.priority || a.seq - b.seq).map(toTask);
}
