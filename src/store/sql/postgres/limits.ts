// The parts of the function `hand_over` that apply limits, as ../../limits.ts does in JavaScript.
// They are in the function so that a limited claim is still one round trip.
import { PARTS, WRONG_CLOCK_MS } from '../../limits.js';
import { Stage } from '../tables.js';

const RECENT_STARTS = `
  select (entry->>0)::float8 as at, (entry->>1)::bigint as n from json_array_elements(logs[i]::json) entry
  where (entry->>0)::float8 > clock - windows[i] and (entry->>0)::float8 <= clock + ${WRONG_CLOCK_MS}`;

/** Sets `rooms` and `logs` for each limited kind that has a ready task, and locks its row of `starts`. */
export const findRooms = (p: string): string => `
  for i in 1..cardinality(limited) loop
    continue when not coalesce(limited[i] = any(lane_kinds), false);
    select json into log from ${p}starts where id = limited[i] for update;
    if not found then
      insert into ${p}starts values (limited[i], '[]') on conflict do nothing;
      select json into log from ${p}starts where id = limited[i] for update;
    end if;
    logs[i] := log;
    rooms[i] := wanted;
    if concurrencies[i] is not null then
      rooms[i] := least(rooms[i], concurrencies[i] - (
        select count(*) from ${p}tasks where stage = ${Stage.running} and kind || '' = limited[i]));
    end if;
    if counts[i] is not null then
      rooms[i] := least(rooms[i], counts[i] - (select coalesce(sum(n), 0) from (${RECENT_STARTS}) recent));
    end if;
  end loop`;

/** Adds the claims, whose kinds are in `taken_kinds`, to the logs. */
export const noteStarts = (p: string): string => `
  for i in 1..cardinality(limited) loop
    started := cardinality(array_positions(taken_kinds, limited[i]));
    continue when counts[i] is null or coalesce(started, 0) = 0;
    select json_agg(json_build_array(at, n) order by at) into log from (
      select max(at) as at, sum(n) as n from (${RECENT_STARTS} union all select clock, started) known
      group by floor(at * ${PARTS} / windows[i])
    ) parts;
    logs[i] := log;
    update ${p}starts set json = log where id = limited[i];
  end loop`;
