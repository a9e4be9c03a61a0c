import type { RunKey, Save } from '../contract.js';
import { isOutput, keyOf, runOf, SAVES_PER_WRITE, sizeOf } from '../saves.js';
import type { Archive, Cache, Item, Relocation, RunSave } from './archive.js';
import { Column } from './column.js';
import type { SnapshotPart } from './entry.js';
import { NameTable } from './name-table.js';
import { RowLists } from './row-lists.js';

/** What a cached save takes in the heap, beside its text. */
const RECORD_BYTES = 200;

/** By row, what it takes to find a save again. */
interface Locations {
  cached: Map<number, RunSave>;
  addresses: Column;
  seqs: Column;
}

/**
 * What unfinished runs have saved. As with tasks, each save is a row outside the heap, and is read
 * from the archive unless the cache had room for it.
 */
export class SaveTable {
  /** Roughly the bytes that it takes on disk. */
  estimatedBytes = 0;
  /** Gives each run that has saves a row. */
  private readonly keys = new NameTable();
  /** Gives each save a row. Its name here is its run's row, a space and the step's name. */
  private readonly steps = new NameTable();
  private readonly byRun = new RowLists();
  private readonly sizes = Column.ofIntegers();
  private readonly where: Locations = {
    cached: new Map(),
    addresses: Column.ofFloats(),
    seqs: Column.ofFloats(),
  };

  constructor(private readonly cache: Cache) {}

  /** `address` is that of the first. */
  put(run: RunKey, saves: readonly Save[], address: number): void {
    const { cached, addresses, seqs } = this.where;
    let next = address;
    for (const save of saves) {
      const key = this.keys.add(keyOf(run));
      const row = this.steps.add(`${key} ${save.name}`);
      if (this.sizes.get(row) === 0) this.byRun.append(key, row);
      else this.release(row);
      const size = sizeOf(save);
      this.estimatedBytes += size;
      this.sizes.set(row, size);
      addresses.set(row, next++);
      seqs.set(row, save.seq);
      if (this.cache.reserve(RECORD_BYTES + size)) cached.set(row, { run, save });
    }
  }

  drop(of: RunKey['of'], id: string): void {
    const key = this.keys.size === 0 ? 0 : this.keys.rowOf(keyOf({ of, id }));
    if (key === 0) return;
    for (const row of this.rowsOf(key)) {
      this.release(row);
      this.byRun.remove(key, row);
      this.steps.remove(row);
    }
    this.keys.remove(key);
  }

  find(run: RunKey, latest?: number): Save[] {
    const { where, cache } = this;
    const rows = this.rowsOf(this.keys.rowOf(keyOf(run)));
    rows.sort((a, b) => where.seqs.get(a) - where.seqs.get(b));
    const first = rows.length - (latest ?? Infinity);
    return rows.flatMap((row, index) => {
      const isWhole = latest === undefined || isOutput({ seq: where.seqs.get(row) });
      const save = isWhole || index >= first ? load(row, where, cache.archive)?.save : undefined;
      return (save && !isWhole ? { ...save, value: '' } : save) ?? [];
    });
  }

  runs(): RunKey[] {
    return Array.from(this.keyRows(), (key) => runOf(this.keys.nameOf(key)));
  }

  /** All of them as they are now, however late they are read. */
  snapshot(): Iterable<SnapshotPart> {
    const rows = new Int32Array(this.steps.size);
    let count = 0;
    for (const key of this.keyRows()) for (const row of this.rowsOf(key)) rows[count++] = row;
    const { cached, addresses, seqs } = this.where;
    const { end } = this.steps;
    const where = { cached: new Map(cached), addresses: addresses.copy(end), seqs: seqs.copy(end) };
    return partsOf(rows, where, this.cache.archive);
  }

  relocate({ addressOf }: Relocation): void {
    const { addresses } = this.where;
    for (let row = 1; row < this.steps.end; row++)
      if (this.sizes.get(row) > 0) addresses.set(row, addressOf(addresses.get(row)));
  }

  private *keyRows(): Generator<number> {
    for (let key = 1; key < this.keys.end; key++) if (this.byRun.firsts.get(key) !== 0) yield key;
  }

  private rowsOf(key: number): number[] {
    const { firsts, after } = this.byRun;
    const rows: number[] = [];
    for (let row = firsts.get(key); row !== 0; row = after.get(row)) rows.push(row);
    return rows;
  }

  private release(row: number): void {
    const size = this.sizes.get(row);
    this.estimatedBytes -= size;
    this.sizes.set(row, 0);
    if (this.where.cached.delete(row)) this.cache.release(RECORD_BYTES + size);
  }
}

/** Undefined if the archive has lost it. Its step is then done again. */
function load(row: number, { cached, addresses, seqs }: Locations, archive: Archive | null) {
  const isIt = (item: Item): item is RunSave => 'save' in item && item.save.seq === seqs.get(row);
  return cached.get(row) ?? archive?.read(addresses.get(row), isIt);
}

function* partsOf(
  rows: Int32Array,
  where: Locations,
  archive: Archive | null,
): Generator<SnapshotPart> {
  for (let index = 0; index < rows.length; ) {
    const saves: { run: RunKey; saves: Save[] }[] = [];
    const sources: number[] = [];
    let room = SAVES_PER_WRITE.characters;
    while (index < rows.length && sources.length < SAVES_PER_WRITE.items && room > 0) {
      const row = rows[index++] as number;
      const found = load(row, where, archive);
      if (found === undefined) continue;
      const { run, save } = found;
      const last = saves.at(-1);
      if (last?.run.id === run.id && last.run.of === run.of) last.saves.push(save);
      else saves.push({ run: { of: run.of, id: run.id }, saves: [save] });
      sources.push(where.addresses.get(row));
      room -= sizeOf(save);
    }
    yield { entry: { type: 'restore', records: { saves } }, sources };
  }
}
