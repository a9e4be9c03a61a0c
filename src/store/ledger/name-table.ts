import { Column } from './column.js';

/** Differs by process, so that nobody can choose names that all fall into one bucket. */
const SEED = (Math.random() * 2 ** 32) | 0;
const FIRST_BYTES = 4096;
const FIRST_BUCKETS = 64;

/** Its lowest bit says whether the name needs two bytes for each character. */
export function hashOf(name: string): number {
  let hash = SEED;
  let bits = 0;
  for (let index = 0; index < name.length; index++) {
    const code = name.charCodeAt(index);
    bits |= code;
    hash = Math.imul(hash ^ code, 0x5bd1e995);
    hash ^= hash >>> 15;
  }
  return (hash << 1) | (bits > 255 ? 1 : 0);
}

/**
 * A hash table outside the heap that gives each name a row, counted from 1. The row of a removed
 * name is used again. A Map of half a million ids would by itself fill a 64 MB heap.
 */
export class NameTable {
  readonly hashes = Column.ofIntegers();
  size = 0;
  /** The bytes of all its names. */
  bytes = 0;
  /** All rows are below this. */
  end = 1;
  private text = Buffer.alloc(FIRST_BYTES);
  private textEnd = 0;
  private readonly starts = Column.ofIntegers();
  private readonly lengths = Column.ofIntegers();
  /** The next row in the same bucket, or among the free rows. */
  private readonly links = Column.ofIntegers();
  private buckets = new Int32Array(FIRST_BUCKETS);
  private free = 0;
  /** One operation asks for the same name several times. */
  private last = { name: '', hash: hashOf(''), row: 0 };

  /** 0 if it has none. */
  rowOf(name: string): number {
    if (name === this.last.name) return this.last.row;
    const hash = hashOf(name);
    let row = this.buckets[this.bucketOf(hash)] as number;
    while (row !== 0 && !(this.hashes.get(row) === hash && this.hasName(row, name)))
      row = this.links.get(row);
    this.last = { name, hash, row };
    return row;
  }

  nameOf(row: number): string {
    const start = this.starts.get(row);
    const encoding = this.hashes.get(row) & 1 ? 'utf16le' : 'latin1';
    return this.text.toString(encoding, start, start + this.lengths.get(row));
  }

  /** Gives its row, which is new only if it had none. */
  add(name: string): number {
    if (this.rowOf(name) !== 0) return this.last.row;
    const { hash } = this.last;
    const length = name.length << (hash & 1);
    if (this.textEnd + length > this.text.length) this.repack(length);
    if (this.size === this.buckets.length) this.rehash();
    const row = this.free || this.end++;
    this.free = this.links.get(row);
    this.text.write(name, this.textEnd, hash & 1 ? 'utf16le' : 'latin1');
    this.starts.set(row, this.textEnd);
    this.lengths.set(row, length);
    this.hashes.set(row, hash);
    this.link(row);
    this.textEnd += length;
    this.bytes += length;
    this.size++;
    this.last.row = row;
    return row;
  }

  remove(row: number): void {
    const { links } = this;
    const bucket = this.bucketOf(this.hashes.get(row));
    let before = this.buckets[bucket] as number;
    if (before === row) this.buckets[bucket] = links.get(row);
    else {
      while (links.get(before) !== row) before = links.get(before);
      links.set(before, links.get(row));
    }
    links.set(row, this.free);
    this.free = row;
    this.bytes -= this.lengths.get(row);
    this.lengths.set(row, 0);
    this.size--;
    if (this.last.row === row) this.last.row = 0;
  }

  /** For a row with the name's hash. */
  private hasName(row: number, name: string): boolean {
    if (this.hashes.get(row) & 1) return this.nameOf(row) === name;
    // Comparing in place is several times quicker than making a string.
    const { text } = this;
    const start = this.starts.get(row);
    let index = 0;
    while (index < name.length && text[start + index] === name.charCodeAt(index)) index++;
    return index === name.length && index === this.lengths.get(row);
  }

  private bucketOf(hash: number): number {
    return (hash >>> 1) & (this.buckets.length - 1);
  }

  private link(row: number): void {
    const bucket = this.bucketOf(this.hashes.get(row));
    this.links.set(row, this.buckets[bucket] as number);
    this.buckets[bucket] = row;
  }

  /** Only a table that is larger than ever before needs this, so every row is in use. */
  private rehash(): void {
    this.buckets = new Int32Array(2 * this.buckets.length);
    for (let row = 1; row < this.end; row++) this.link(row);
  }

  /** Moves the names to a buffer with room to spare, without the gaps that removed ones left. */
  private repack(needed: number): void {
    const old = this.text;
    // Room for each row keeps this rare in a table that was once large.
    this.text = Buffer.alloc(2 * (this.bytes + needed) + this.end + FIRST_BYTES);
    if (this.bytes === this.textEnd) return void old.copy(this.text, 0, 0, this.textEnd);
    const { text } = this;
    let end = 0;
    for (let row = 1; row < this.end; row++) {
      const start = this.starts.get(row);
      const length = this.lengths.get(row);
      this.starts.set(row, end);
      for (let index = 0; index < length; index++) text[end++] = old[start + index] as number;
    }
    this.textEnd = end;
  }
}
