import { Stage } from '../tables.js';

/** Ready tasks of a kind that are looked at. A host with a fast clock may have made some ready early. */
const READY_SAMPLE = 50;

/** Steps through an index from kind to kind, since `group by` would read every waiting task. */
export function nextTasks(p: string): string {
  const [ready, delayed] = [Stage.ready, Stage.delayed].map(
    (stage) => `${p}tasks where stage = ${stage}`,
  );
  return `with recursive ready(kind) as (
      (select kind from ${ready} order by kind limit 1)
      union all select later.kind from ready, lateral (select kind from ${ready} and kind > ready.kind order by kind limit 1) later
    ), delayed(kind, at) as (
      (select kind, run_at from ${delayed} order by kind, run_at limit 1)
      union all select later.* from delayed, lateral (
        select kind, run_at from ${delayed} and kind > delayed.kind order by kind, run_at limit 1
      ) later
    )
    select kind, at from delayed union all select kind, (
      select case count(*) when ${READY_SAMPLE} then 0 else min(run_at) end
      from (select run_at from ${ready} and kind = ready.kind limit ${READY_SAMPLE}) sampled
    ) from ready`;
}
