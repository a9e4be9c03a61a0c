import type { TaskRecord, TaskState } from '../contract.js';
import { extrasBeyond } from '../extras.js';
import { type Archive, Cache, type Change, type Item, type Relocation } from './archive.js';
import { Column } from './column.js';
import { hashOf } from './name-table.js';

/** What a record takes beside its text: on disk, and in the heap. */
const TASK_BYTES = 110;
const RECORD_BYTES = 300;

const STATES: readonly TaskState[] = ['waiting', 'running', 'failed'];
const STATE_BITS = 3;
const AWAITED = 4;
/** Its whole record is in memory. */
const CACHED = 8;
/** It differs from the record at its address. */
const CHANGED = 16;
/** It differs in its priority or group, for which there is no column here. */
const MOVED = 32;

/** The fields of a task that are otherwise taken from the record at its address. */
type Identity = Pick<TaskRecord, 'id' | 'kind' | 'priority' | 'group'>;

const newColumns = () => ({
  flags: Column.ofIntegers(),
  addedAts: Column.ofFloats(),
  runAts: Column.ofFloats(),
  attempts: Column.ofIntegers(),
  failures: Column.ofIntegers(),
  interruptions: Column.ofIntegers(),
  /** Where the archive has the record as it was added. */
  addresses: Column.ofFloats(),
  /** Where the archive has the end that last replaced its notes, or 0. */
  notesAddresses: Column.ofFloats(),
});

/** A task's stub is its record without the body and notes, which can be read from the archive. */
function stubOf({ notes: _, ...task }: TaskRecord): TaskRecord {
  return { ...task, body: '' };
}

const notesSizeOf = ({ notes }: TaskRecord) => (notes ? 40 + (notes.error?.length ?? 0) : 0);

/**
 * Each task's record, by row. While the cache has room it is held whole. Otherwise only its
 * counters are, and its body and notes are read from the archive when they are needed.
 */
export class TaskRecords {
  /** Roughly the bytes that they take on disk. */
  estimatedBytes = 0;
  private readonly bodySizes = Column.ofIntegers();
  private readonly notesSizes = Column.ofIntegers();

  constructor(
    private readonly cache: Cache,
    /** The hash of each row's id, which shows whether a record that was read is the right one. */
    private readonly hashes: Column,
    readonly columns = newColumns(),
    /** Cached records, and stubs that have fields with no column. None is changed in place. */
    private readonly inMemory = new Map<number, TaskRecord>(),
    private readonly successorAddresses = new Map<number, number>(),
  ) {}

  stateOf(row: number): TaskState {
    return STATES[this.columns.flags.get(row) & STATE_BITS] as TaskState;
  }

  /** The address of the task's record, or 0 if the task has changed since that was written. */
  unchangedAt(row: number): number {
    return this.columns.flags.get(row) & CHANGED ? 0 : this.columns.addresses.get(row);
  }

  successorAddress(row: number): number {
    return this.successorAddresses.get(row) ?? 0;
  }

  /** The record or its stub, if one is in memory. */
  inMemoryAt(row: number): TaskRecord | undefined {
    return this.inMemory.get(row);
  }

  /** Makes a stub from the columns, for a row that has nothing in memory. */
  stubFrom(row: number, { id, kind, priority, group }: Identity): TaskRecord {
    const { flags, addedAts, runAts, attempts, failures, interruptions } = this.columns;
    return {
      id,
      kind,
      priority,
      group,
      addedAt: addedAts.get(row),
      runAt: runAts.get(row),
      state: this.stateOf(row),
      attempt: attempts.get(row),
      failures: failures.get(row),
      interruptions: interruptions.get(row),
      owner: null,
      startedAt: 0,
      cancelling: false,
      awaited: (flags.get(row) & AWAITED) !== 0,
      body: '',
    };
  }

  /** The whole record, or undefined if the archive has lost it. */
  load(row: number): TaskRecord | undefined {
    const task = this.columns.flags.get(row) & CACHED ? this.inMemory.get(row) : this.read(row);
    return task?.successor ? { ...task, successor: this.loadSuccessor(row) } : task;
  }

  loadSuccessor(row: number): TaskRecord | undefined {
    const stub = this.inMemory.get(row)?.successor;
    const body = this.storedSuccessor(row)?.body;
    return stub && body !== undefined ? { ...stub, body } : undefined;
  }

  /** The successor as its last enqueue gave it. Only its kind and body are sure to be current. */
  storedSuccessor(row: number): TaskRecord | undefined {
    if (this.cache.archive === null) return this.inMemory.get(row)?.successor;
    return this.recordAt(this.successorAddress(row), row);
  }

  /** For a row that is empty. `stored` is the record at `address`, from which `task` may differ. */
  put(
    row: number,
    task: TaskRecord,
    address: number,
    successorAddress: number,
    stored: TaskRecord,
  ): void {
    const hasMoved = stored.priority !== task.priority || stored.group !== task.group;
    const wanted = CACHED | (stored === task ? 0 : CHANGED) | (hasMoved ? MOVED : 0);
    this.columns.addedAts.set(row, task.addedAt);
    this.columns.addresses.set(row, address);
    this.columns.notesAddresses.set(row, 0);
    this.bodySizes.set(row, task.body.length);
    this.notesSizes.set(row, notesSizeOf(task));
    if (!task.successor) this.keep(row, task, wanted);
    else this.keep(row, this.withSuccessor(row, task, task.successor, successorAddress), wanted);
  }

  /** `task` is made from the row's record or stub. If it has new notes, they have this address. */
  update(row: number, task: TaskRecord, notesAddress = 0): void {
    const flags = this.release(row);
    if (notesAddress > 0) {
      this.columns.notesAddresses.set(row, notesAddress);
      this.notesSizes.set(row, notesSizeOf(task));
    }
    this.keep(row, task, (flags & (CACHED | MOVED)) | CHANGED);
  }

  /** Gives the task with this successor, to be passed to `update`. */
  withSuccessor(row: number, task: TaskRecord, successor: TaskRecord, address: number): TaskRecord {
    this.successorAddresses.set(row, address);
    return { ...task, successor: this.cache.archive ? stubOf(successor) : successor };
  }

  remove(row: number): void {
    this.release(row);
    this.inMemory.delete(row);
    this.successorAddresses.delete(row);
  }

  /** The rows below `end` as they are now, for reading only. */
  copy(end: number): TaskRecords {
    const columns = newColumns();
    for (const name of Object.keys(columns) as (keyof typeof columns)[])
      columns[name] = this.columns[name].copy(end);
    const [inMemory, successors] = [new Map(this.inMemory), new Map(this.successorAddresses)];
    return new TaskRecords(
      new Cache(this.archive),
      this.hashes.copy(end),
      columns,
      inMemory,
      successors,
    );
  }

  get archive(): Archive | null {
    return this.cache.archive;
  }

  relocate(row: number, { addressOf, isFolded }: Relocation): void {
    const { addresses, notesAddresses } = this.columns;
    addresses.set(row, addressOf(addresses.get(row)));
    // A snapshot has a task's notes in its record.
    const notes = notesAddresses.get(row);
    if (notes > 0) notesAddresses.set(row, isFolded(notes) ? 0 : addressOf(notes));
    const successor = this.successorAddress(row);
    if (successor > 0) this.successorAddresses.set(row, addressOf(successor));
  }

  private sizeOf(row: number): number {
    return this.bodySizes.get(row) + this.notesSizes.get(row);
  }

  /** Takes the row out of the totals, and gives its flags. */
  private release(row: number): number {
    const flags = this.columns.flags.get(row);
    this.estimatedBytes -= TASK_BYTES + this.sizeOf(row);
    if (flags & CACHED) this.cache.release(RECORD_BYTES + this.sizeOf(row));
    return flags;
  }

  private keep(row: number, task: TaskRecord, wanted: number): void {
    const { flags, runAts, attempts, failures, interruptions } = this.columns;
    const size = this.sizeOf(row);
    const isCached = (wanted & CACHED) !== 0 && this.cache.reserve(RECORD_BYTES + size);
    const facts = STATES.indexOf(task.state) | (task.awaited ? AWAITED : 0) | (wanted & MOVED);
    flags.set(row, facts | (isCached ? CACHED : 0) | (task.successor ? CHANGED : wanted & CHANGED));
    runAts.set(row, task.runAt);
    attempts.set(row, task.attempt);
    failures.set(row, task.failures);
    interruptions.set(row, task.interruptions);
    this.estimatedBytes += TASK_BYTES + size;
    if (isCached) this.inMemory.set(row, task);
    else if (!(wanted & MOVED) && !needsStub(task, (wanted & CHANGED) !== 0))
      this.inMemory.delete(row);
    else this.inMemory.set(row, task.body === '' && !task.notes ? task : stubOf(task));
  }

  private read(row: number): TaskRecord | undefined {
    const added = this.recordAt(this.columns.addresses.get(row), row);
    if (added === undefined || this.unchangedAt(row) > 0) return added;
    const stub = this.inMemory.get(row) ?? this.stubFrom(row, added);
    const unknown = unknownFieldsOf(added);
    const task = unknown ? { ...unknown, ...stub } : { ...stub };
    task.body = added.body;
    const notesAddress = this.columns.notesAddresses.get(row);
    const end = notesAddress > 0 ? this.endAt(notesAddress, added.id) : undefined;
    const notes = end?.next?.notes ?? added.notes;
    if (notes) task.notes = notes;
    return task;
  }

  private endAt(address: number, id: string): Change | undefined {
    return this.archive?.read(address, (item): item is Change => 'next' in item && item.id === id);
  }

  private recordAt(address: number, row: number): TaskRecord | undefined {
    const hash = this.hashes.get(row);
    const isIt = (item: Item): item is TaskRecord => 'body' in item && hashOf(item.id) === hash;
    return this.archive?.read(address, isIt);
  }
}

const KNOWN_FIELDS =
  'id kind priority group addedAt runAt state attempt failures interruptions owner startedAt cancelling awaited body notes overrun successor';

const unknownFieldsOf = extrasBeyond<TaskRecord>(
  Object.fromEntries(KNOWN_FIELDS.split(' ').map((name) => [name, 0])) as never,
);

/** Whether the columns and the archive together would leave something out. */
function needsStub(task: TaskRecord, isChanged: boolean): boolean {
  if (task.owner !== null || task.startedAt !== 0 || task.cancelling) return true;
  if (task.overrun !== undefined || task.successor) return true;
  return isChanged && unknownFieldsOf(task) !== undefined;
}
