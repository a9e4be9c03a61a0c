import { PROMOTE_LIMIT, Stage } from '../tables.js';
import { findRooms, noteStarts } from './limits.js';

/** With more tasks newly ready than this, it is quicker to search each lane from its start. */
const NEWLY_READY_LIMIT = 1000;

/** What a claim gives of each task, as an array for each column: rows as JSON cost far more. */
export const CLAIMED_COLUMNS = [
  'seq',
  'id',
  'kind',
  'priority',
  'group_id',
  'added_at',
  'run_at',
  'attempt',
  'failures',
  'interruptions',
  'cancelling',
  'awaited',
  'body',
  'extras',
] as const;

/** The first ready tasks of each lane, locked. */
const firsts = (p: string, most: string) => `
  unnest(lane_kinds, lane_priorities, lane_starts) lane(k, r, s), lateral (
    select ctid as address, seq from ${p}tasks where stage = ${Stage.ready} and kind = k and priority = r and seq + 0 >= s and run_at <= clock
    order by seq + 0 limit ${most} for update skip locked
  ) firsts`;

const ROOM = 'greatest(0, coalesce(rooms[array_position(limited, k)], wanted))';

/**
 * Removes ended tasks and claims the next, in one round trip and on plans that the server keeps.
 * A null among `end_owners` stands for `member`. `save_keys` is empty if no end has saves.
 * It refuses the end of a task with a successor.
 *
 * A drain leaves dead index entries in front of the first ready task, until a vacuum. To start
 * behind them, a call returns a bookmark for the next: its snapshot, and the first ready task of
 * each lane (a kind and a priority) that has one. Any ready task ahead of those must have been
 * made ready by a transaction that the snapshot did not see, and `readied_by` finds these.
 */
export const handOverFunction = (p: string): string => `
create function ${p}hand_over(
  end_ids text[], end_owners text[], end_attempts integer[],
  run_ids text[], run_statuses text[], run_starts float8[], run_jsons text[], save_keys text[],
  member text, kinds text[], wanted integer, clock float8, past_inbox boolean,
  seen txid_snapshot, lane_kinds text[], lane_priorities integer[], lane_starts bigint[],
  limited text[], concurrencies bigint[], counts bigint[], windows float8[]
) returns json language plpgsql
set enable_sort = off set plan_cache_mode = force_generic_plan as $$
declare
  accepted integer[]; lines text[]; places bigint[]; fresh_count integer;
  snapshot txid_snapshot; chosen tid[]; claimed json;
  taken_kinds text[]; started integer; log text;
  logs text[] := array_fill(null::text, array[cardinality(limited)]);
  rooms bigint[] := array_fill(null::bigint, array[cardinality(limited)]);
begin
  if cardinality(end_ids) > 0 then
    if (select line from ${p}tasks where line is not null order by line limit 1) is not null then
      perform from ${p}locks
        where id = any(array(select line_lock::integer from ${p}tasks where id = any(end_ids) and line_lock is not null))
        order by id for update;
    end if;
    -- A plain join would be planned to read every task, if there were few when it was planned.
    with ended as (
      select n, run_id, run_status, run_start, run_json, held.*
      from unnest(end_ids, end_owners, end_attempts, run_ids, run_statuses, run_starts, run_jsons)
        with ordinality given(task_id, holder, turn, run_id, run_status, run_start, run_json, n),
      lateral (
        select ctid as address, awaited, line, seq from ${p}tasks
        where id = task_id and owner = coalesce(holder, member) and attempt = turn
          and coalesce(strpos(extras, '"successor":'), 0) = 0 for update
      ) held
    ), recorded as (
      insert into ${p}runs (shelf, id, status, started_at, json)
      select case awaited when 1 then 'awaited' else 'tasks' end, run_id, run_status, run_start, run_json
      from ended where run_id is not null order by n
    )
    select array_agg(address), array_agg(n), array_agg(line) filter (where line is not null), array_agg(seq) filter (where line is not null)
      into chosen, accepted, lines, places from ended;
    delete from ${p}tasks where ctid = any(chosen);
    if cardinality(save_keys) > 0 then
      delete from ${p}saves where run = any(array(select save_keys[n] from unnest(accepted) n));
    end if;
    for i in 1..coalesce(cardinality(lines), 0) loop
      update ${p}tasks
        set stage = case when run_at > 0 then ${Stage.delayed} else ${Stage.ready} end, readied_by = default
        where id = (
          select id from ${p}tasks where (line, seq) > (lines[i], places[i]) and line <= lines[i]
          order by line, seq limit 1
        ) and stage + 0 = ${Stage.blocked};
    end loop;
  end if;
  if wanted = 0 then return json_build_object('accepted', accepted); end if;
  if not past_inbox and (select seq from ${p}inbox order by seq limit 1) is not null then
    return json_build_object('accepted', accepted, 'obstacle', 'inbox');
  end if;

  chosen := array(
    select ctid from ${p}tasks where stage = ${Stage.delayed} and run_at <= clock
    order by run_at limit ${PROMOTE_LIMIT} for update skip locked
  );
  if cardinality(chosen) > 0 then
    update ${p}tasks set stage = ${Stage.ready}, readied_by = default where ctid = any(chosen);
    if cardinality(chosen) = ${PROMOTE_LIMIT} then return json_build_object('accepted', accepted, 'obstacle', 'delayed'); end if;
  end if;

  snapshot := txid_current_snapshot();
  select count(*), lane_kinds || array_agg(kind collate "default"), lane_priorities || array_agg(priority::integer), lane_starts || array_agg(seq)
    into fresh_count, lane_kinds, lane_priorities, lane_starts
    from (
      (select kind, priority, seq from ${p}tasks where stage = ${Stage.ready} and readied_by >= txid_snapshot_xmax(seen)
        order by readied_by limit ${NEWLY_READY_LIMIT})
      union all
      (select kind, priority, seq from ${p}tasks where stage = ${Stage.ready} and readied_by = any(array(select txid_snapshot_xip(seen)))
        order by readied_by limit ${NEWLY_READY_LIMIT})
    ) fresh;
  if seen is null or fresh_count >= ${NEWLY_READY_LIMIT} or txid_snapshot_xmax(seen) > txid_snapshot_xmax(snapshot) then
    select array_agg(k), array_agg(r), array_agg(0) into lane_kinds, lane_priorities, lane_starts
      from unnest(kinds) k, generate_series(1, 4) r;
  end if;
  select array_agg(k), array_agg(r), array_agg(head.seq) into lane_kinds, lane_priorities, lane_starts
    from (select k, r, min(s) as s from unnest(lane_kinds, lane_priorities, lane_starts) given(k, r, s) where k = any(kinds) group by k, r) lane,
    lateral (
      select seq from ${p}tasks where stage = ${Stage.ready} and kind = k and priority = r and seq + 0 >= s order by seq + 0 limit 1
    ) head;

  if cardinality(limited) = 0 then
    chosen := array(select address from ${firsts(p, 'wanted')} order by r desc, seq limit wanted);
  else
    ${findRooms(p)};
    chosen := array(
      select address from (
        select address, k, r, seq, row_number() over (partition by k order by r desc, seq) as place
        from ${firsts(p, ROOM)}
      ) ranked where place <= ${ROOM} order by r desc, seq limit wanted
    );
  end if;
  with taken as (
    update ${p}tasks set stage = ${Stage.running}, owner = member, started_at = clock, attempt = attempt + 1
    where ctid = any(chosen) returning ${CLAIMED_COLUMNS.join()}
  )
  select json_build_object(${CLAIMED_COLUMNS.map((name) => `'${name}', array_agg(${name})`).join()}),
    array_agg(kind collate "default") into claimed, taken_kinds from taken;
  ${noteStarts(p)};
  return json_build_object('accepted', accepted, 'claimed', claimed, 'logs', logs,
    'bookmark', json_build_array(snapshot::text, lane_kinds, lane_priorities, lane_starts));
end $$`;
