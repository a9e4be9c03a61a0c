import type { TaskQuery, TaskRecord, TaskState } from '../contract.js';
import type { Count } from '../tally.js';
import type { TaskTable } from './task-table.js';

/** Only the tasks on the page are read from the archive. */
export function findTasks(table: TaskTable, query: TaskQuery): TaskRecord[] {
  const { limit, maxBodies = Infinity } = query;
  const found: TaskRecord[] = [];
  let bodies = 0;
  for (const row of limit > 0 ? matchingRows(table, query) : []) {
    const task = table.records.load(row);
    if (task === undefined) continue;
    bodies += task.body.length;
    if (found.push(task) >= limit || bodies >= maxBodies) break;
  }
  return found;
}

/** Each kind keeps its counts. Those of a group take a walk, but no read from the archive. */
export function* countTasks(table: TaskTable, group: string | undefined): Generator<Count> {
  const { ready, records } = table;
  if (group !== undefined) {
    for (const row of matchingRows(table, { group, limit: Infinity }))
      yield [ready.queueOf(row).kind, records.stateOf(row), 1];
    return;
  }
  for (const { kind, counts } of ready.byKind.values())
    for (const [state, count] of Object.entries(counts)) yield [kind, state as TaskState, count];
}

/** In the order added, from `offset` on. */
function* matchingRows(table: TaskTable, query: TaskQuery): Generator<number> {
  const { id, state, kind, group, after } = query;
  const { ids, groups, ready, records } = table;
  const queue = kind === undefined ? null : ready.byKind.get(kind);
  const groupRow = group === undefined ? null : groups.names.rowOf(group);
  const start = after === undefined ? null : ids.rowOf(after);
  if (queue === undefined || groupRow === 0 || start === 0) return;

  let skip = query.offset ?? 0;
  const matches = (row: number) =>
    (state === undefined || records.stateOf(row) === state) &&
    (queue === null || ready.isIn(queue, row)) &&
    (groupRow === null || groups.ofTask.get(row) === groupRow);

  if (id !== undefined || state === 'running') {
    const from = start === null ? -1 : table.positionOf(start);
    const rows = id === undefined ? [...table.running] : [ids.rowOf(id)];
    yield* rows
      .filter((row) => row !== 0 && table.positionOf(row) > from && matches(row))
      .sort((a, b) => table.positionOf(a) - table.positionOf(b))
      .slice(skip);
    return;
  }
  // Counting them ends the walk at the last match, and not at the end of the queue.
  let left = state === undefined ? Infinity : (queue ?? table).counts[state];
  for (let row = table.after(start ?? 0); row !== 0 && left > 0; row = table.after(row)) {
    if (!matches(row)) continue;
    left--;
    if (skip-- <= 0) yield row;
  }
}
