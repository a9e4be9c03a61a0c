import { sql as raw } from 'kysely';
import type { Changes, MemberState } from '../contract.js';
import type { Database } from './database.js';
import { refuseNewer } from './schema.js';
import { Stage } from './tables.js';

/** The rows of one union, so what the columns `n`, `a`, `b` and `c` hold depends on `part`. */
interface Part {
  part:
    | 'inbox'
    | 'counter'
    | 'setting'
    | 'member'
    | 'claim'
    | 'cancelling'
    | 'next'
    | 'job'
    | 'removed';
  id: string;
  n: number;
  a: string;
  b: string;
  c: string | null;
}

const selectMembers = ({ dialect }: Database) =>
  raw`select 'member' as part, id, expires_at - ${dialect.now} as n, catalog as a, activity as b, null as c from ${raw.table('members')}`;

const toMember = ({ id, a, b, n }: Part): MemberState => ({
  id,
  catalog: a,
  ...(b && { activity: b }),
  expired: n <= 0,
});

export async function listMembers(database: Database): Promise<MemberState[]> {
  const rows = await database.query<Part>(selectMembers(database).compile(database.sql).sql);
  return rows.map(toMember);
}

/** One statement, so one snapshot. `since` is the revision of the last poll, or null for all jobs. */
export async function poll(database: Database, since: number | null) {
  const [jobs, tasks] = [raw.table('jobs'), raw.table('tasks')];
  const query = raw`
    select 'job' as part, id, version as n, setup as a, progress as b, last_run as c
      from ${jobs} where removed = 0 and version > ${since ?? 0}
    union all select 'removed', id, 0, null, null, null
      from ${jobs} where removed = 1 and version > ${since ?? Number.MAX_SAFE_INTEGER}
    union all select 'counter', id, n, null, null, null from ${raw.table('counters')}
    union all select 'setting', id, 0, ${raw.ref('json')}, null, null from ${raw.table('settings')}
    union all ${selectMembers(database)}
    union all select case cancelling when 1 then 'cancelling' else 'claim' end, id, attempt, owner, kind, null
      from ${tasks} where stage = ${Stage.running}
    union all select 'next', kind, at, null, null, null from (${raw.raw(database.dialect.nextTasks)}) soonest
    union all select 'inbox', null, 0, null, null, null
      from (select seq from ${raw.table('inbox')} order by seq limit 1) arrived`;

  const changes: Changes = {
    complete: since === null,
    jobs: [],
    removedJobs: [],
    settings: {},
    claims: [],
    nextTasks: {},
  };
  const members: MemberState[] = [];
  const counters: Record<string, number> = {};
  let hasInbox = false;
  for (const row of await database.query<Part>(query.compile(database.sql).sql)) {
    const { part, id, n, a, b, c } = row;
    if (part === 'job')
      changes.jobs.push({
        id,
        version: n,
        setup: JSON.parse(a),
        progress: JSON.parse(b),
        lastRun: JSON.parse(c ?? 'null'),
      });
    else if (part === 'removed') changes.removedJobs.push(id);
    else if (part === 'counter') counters[id] = n;
    else if (part === 'setting') Object.assign(changes.settings, { [id]: JSON.parse(a) });
    else if (part === 'member') members.push(toMember(row));
    else if (part === 'inbox') hasInbox = true;
    else if (part === 'next')
      changes.nextTasks[id] = Math.min(changes.nextTasks[id] ?? Infinity, n);
    else
      changes.claims.push({ id, kind: b, attempt: n, owner: a, cancelling: part === 'cancelling' });
  }
  const { schema = 0, revision = 0, forgotten = 0 } = counters;
  refuseNewer(database.dialect, schema);
  // The revision goes back when the database is restored from a backup.
  if (since !== null && (since < forgotten || since > revision)) return poll(database, null);
  return { changes, members, revision, hasInbox };
}
