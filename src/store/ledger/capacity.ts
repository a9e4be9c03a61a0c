import { refusal } from '../../model/refusal.js';
import type { Key, TaskRecord } from '../contract.js';
import type { KeyTable } from './key-table.js';
import type { TaskTable } from './task-table.js';

/** What keeps every process's index of tasks and keys within a small host's memory. */
export const CAPACITY = { tasks: 1_000_000, nameBytes: 100_000_000, kinds: 2000, keys: 100_000 };

/**
 * Counts tasks that are about to be written against the capacity. It is asked before a write and
 * never on reading one, so racing processes may pass the limit a little, and nothing is dropped.
 */
export class Capacity {
  private tasks = 0;
  private nameBytes = 0;
  private readonly kinds = new Set<string>();

  constructor(private readonly table: TaskTable) {}

  /** Null if there is room, as there always is for an id that is in use. */
  refusalOf(task: TaskRecord): Error | null {
    const { ids, groups, ready } = this.table;
    const nameBytes = task.id.length + (task.group?.length ?? 0);
    const isNewKind = !ready.byKind.has(task.kind) && !this.kinds.has(task.kind);
    let limit: string | null = null;
    if (ids.size + this.tasks >= CAPACITY.tasks) limit = `${count(CAPACITY.tasks)} tasks`;
    else if (ids.bytes + groups.names.bytes + this.nameBytes >= CAPACITY.nameBytes)
      limit = `${CAPACITY.nameBytes / 1e6} MB of tasks' ids and groups`;
    else if (isNewKind && !this.hasRoomForKind())
      limit = `tasks for ${count(CAPACITY.kinds)} different handlers`;

    if (limit === null) {
      this.tasks++;
      this.nameBytes += nameBytes;
      if (isNewKind) this.kinds.add(task.kind);
    }
    if (limit === null || ids.rowOf(task.id) !== 0) return null;
    return refusal(
      'full',
      `The queue is full: this store holds at most ${limit}, failed tasks included. Let waiting tasks run, retry or cancel failed ones, or use a database`,
    );
  }

  private hasRoomForKind(): boolean {
    const { ready } = this.table;
    const hasRoom = () => ready.byKind.size + this.kinds.size < CAPACITY.kinds;
    if (!hasRoom()) ready.dropEmpty();
    return hasRoom();
  }
}

/** Dropping a key that has not expired would let its action happen twice, so a new one is refused. */
export function checkRoomForKey(keys: KeyTable, { at }: Key): void {
  if (keys.size < CAPACITY.keys || keys.nextExpiry <= at) return;
  throw refusal(
    'full',
    `There is no room for another key: this store holds at most ${count(CAPACITY.keys)} that have not expired. Give claimKey a shorter keepFor, or use a database`,
  );
}

const count = (number: number) => number.toLocaleString('en-US');
