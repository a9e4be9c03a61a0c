import type { TaskPage, TaskQuery, TaskRecord, TaskState } from '../contract.js';
import type { Count } from '../tally.js';
import type { TaskTable } from './task-table.js';

/** Names the task that follows a page, since the caller often removes those on the page. */
export interface Cursor {
  table: TaskTable;
  id: string;
  position: number;
}

/** Only the tasks on the page are read from the archive. */
export function findTasks(table: TaskTable, query: TaskQuery, from?: Cursor): TaskPage {
  const { limit, maxBodies = Infinity, after } = query;
  const first = from ? rowAt(table, from) : rowAfter(table, after);
  const tasks: TaskRecord[] = [];
  let bodies = 0;
  for (const row of limit > 0 ? matchingRows(table, query, first) : []) {
    const task = table.records.load(row);
    if (task === undefined) continue;
    bodies += task.body.length;
    if (tasks.push(task) >= limit || bodies >= maxBodies)
      return { tasks, cursor: cursorAt(table, table.after(row)) };
  }
  return { tasks };
}

function cursorAt(table: TaskTable, row: number): Cursor | undefined {
  if (row === 0) return undefined;
  return { table, id: table.ids.nameOf(row), position: table.positionOf(row) };
}

/** The first row at or after the cursor, or 0. */
function rowAt(table: TaskTable, cursor: Cursor): number {
  let row = table.ids.rowOf(cursor.id);
  // A state that was read afresh has other positions. Starting again at least skips nothing.
  if (table !== cursor.table) return row || table.after(0);
  if (row !== 0 && table.positionOf(row) === cursor.position) return row;
  row = table.after(0);
  while (row !== 0 && table.positionOf(row) < cursor.position) row = table.after(row);
  return row;
}

/** The row after the task with this id, or with no id the first. 0 if there is none. */
function rowAfter(table: TaskTable, id: string | undefined): number {
  if (id === undefined) return table.after(0);
  const row = table.ids.rowOf(id);
  return row && table.after(row);
}

/** Each kind keeps its counts. Those of a group take a walk, but no read from the archive. */
export function* countTasks(table: TaskTable, group: string | undefined): Generator<Count> {
  const { ready, records } = table;
  if (group !== undefined) {
    for (const row of matchingRows(table, { group, limit: Infinity }, table.after(0)))
      yield [ready.queueOf(row).kind, records.stateOf(row), 1];
    return;
  }
  for (const { kind, counts } of ready.byKind.values())
    for (const [state, count] of Object.entries(counts)) yield [kind, state as TaskState, count];
}

/** In the order added, from the row `first` on, less the first `offset` matches. */
function* matchingRows(table: TaskTable, query: TaskQuery, first: number): Generator<number> {
  const { id, state, kind, group } = query;
  const { ids, groups, ready, records } = table;
  const queue = kind === undefined ? null : ready.byKind.get(kind);
  const groupRow = group === undefined ? null : groups.names.rowOf(group);
  if (queue === undefined || groupRow === 0 || first === 0) return;

  let skip = query.offset ?? 0;
  const matches = (row: number) =>
    (state === undefined || records.stateOf(row) === state) &&
    (queue === null || ready.isIn(queue, row)) &&
    (groupRow === null || groups.ofTask.get(row) === groupRow);

  if (id !== undefined || state === 'running') {
    const from = table.positionOf(first);
    const rows = id === undefined ? [...table.running] : [ids.rowOf(id)];
    yield* rows
      .filter((row) => row !== 0 && table.positionOf(row) >= from && matches(row))
      .sort((a, b) => table.positionOf(a) - table.positionOf(b))
      .slice(skip);
    return;
  }
  // Counting them ends the walk at the last match, and not at the end of the queue.
  let left = state === undefined ? Infinity : (queue ?? table).counts[state];
  for (let row = first; row !== 0 && left > 0; row = table.after(row)) {
    if (!matches(row)) continue;
    left--;
    if (skip-- <= 0) yield row;
  }
}
