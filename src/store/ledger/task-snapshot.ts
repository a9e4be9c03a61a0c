import type { Addition, TaskRecord } from '../contract.js';
import { ENTRY_LIMITS, type SnapshotPart } from './entry.js';
import type { TaskRecords } from './task-records.js';

const charactersOf = ({ body, notes, successor }: TaskRecord): number =>
  body.length + (notes?.error?.length ?? 0) + (successor?.body.length ?? 0);

/** The tasks in these rows, read a few at a time. Any that the archive has lost is left out. */
export function* taskSnapshot(rows: Int32Array, records: TaskRecords): Generator<SnapshotPart> {
  let additions: Addition[] = [];
  let sources: number[] = [];
  let successors: number[] = [];
  let characters = 0;
  function* flush(): Generator<SnapshotPart> {
    const entry = { type: 'add', additions } as const;
    if (additions.length > 0) yield { entry, sources: [...sources, ...successors] };
    [additions, sources, successors, characters] = [[], [], [], 0];
  }

  for (let index = 0; index < rows.length; ) {
    const row = rows[index] as number;
    const address = records.columns.addresses.get(row);
    const tasks = copyableFrom(index, rows, records);
    if (tasks > 0) {
      yield* flush();
      yield { address, tasks };
      index += tasks;
      continue;
    }
    index++;
    const task = records.load(row);
    if (task === undefined) continue;
    additions.push({ task });
    sources.push(address);
    successors.push(task.successor ? records.successorAddress(row) : 0);
    characters += charactersOf(task);
    if (additions.length === ENTRY_LIMITS.items || characters > ENTRY_LIMITS.characters)
      yield* flush();
  }
  yield* flush();
}

/** How many tasks from this one on are exactly those of one entry, unchanged and in its order. */
function copyableFrom(index: number, rows: Int32Array, records: TaskRecords): number {
  const address = records.unchangedAt(rows[index] as number);
  const tasks = address > 0 ? (records.archive?.copyableTasks(address) ?? 0) : 0;
  for (let next = 1; next < tasks; next++) {
    const row = rows[index + next];
    if (!row || records.unchangedAt(row) !== address + next) return 0;
  }
  return tasks;
}
