import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { retryWhileHeld } from '../../model/held-files.js';
import { Batcher } from '../batcher.js';
import type { Entry, Outcome, SnapshotPart } from '../ledger/entry.js';
import { Ledger } from '../ledger/ledger.js';
import { decode, encode } from './codec.js';
import { NO_ROOM, noRoom, statIfThere, syncFolder, unless } from './folder.js';
import { LineReader } from './line-reader.js';
import * as lines from './lines.js';
import { Moves } from './moves.js';
import { draftPath } from './names.js';
import { Transactions } from './transactions.js';

const CHUNK_BYTES = 64 * 1024;
const { LINE_FEED } = lines;
const SEAL = Buffer.from(lines.SEAL);

/** What `append` gives when the line came after the seal, and so counts for nobody. */
export const DISCARDED = Symbol('discarded');
export type Appended<E extends Entry> = Outcome<E> | typeof DISCARDED;

/**
 * One journal file: a snapshot, then entries, then perhaps a seal. Appends are atomic, so the file
 * puts all writers' entries in one order, and reading it back tells a writer whether it won.
 */
export class JournalFile {
  readonly header: lines.Header | null;
  readonly reader: LineReader;
  readonly transactions = new Transactions();
  readonly inode: number;
  ledger: Ledger;
  /** Everything before this has been read. Once sealed, it is where the seal starts. */
  offset = lines.HEADER_BYTES;
  sealed = false;
  isDamaged = false;
  isClosed = false;
  /** Bytes without a line end follow `offset`. */
  endsMidLine = false;
  private readonly fd: number;
  /** It also has a name in another folder, as after `cp -al`. */
  private isShared = false;
  private readonly chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  /** A line that this process has written, and not yet read back. */
  private awaited: { line: Buffer; apply(address: number): void } | null = null;
  /** Where writes were cut short, as on a full disk. Nobody was told that they counted. */
  private readonly tears: [start: number, end: number][] = [];
  private isNameSynced = false;
  /** All who ask for a sync while one is under way share the next. */
  private readonly syncs = new Batcher<null, undefined>({
    gather: () => Promise.resolve(),
    size: (waiting) => waiting.length,
    write: () => this.syncNow().then(() => []),
  });

  constructor(
    readonly path: string,
    readonly number: number,
    /** Marks the lines that this process writes. */
    private readonly tag: string,
    /** For a file that has no name any more. Whoever lends the descriptor closes it. */
    private readonly borrowedFd?: number,
  ) {
    this.fd =
      borrowedFd ??
      retryWhileHeld(() => fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_APPEND));
    const { ino, size } = fs.fstatSync(this.fd);
    this.inode = ino;
    this.reader = new LineReader(this.fd, () => {
      this.isDamaged = true;
    });
    this.ledger = new Ledger(this.reader);
    this.header = lines.readHeader(this.reader.bytes(0, lines.HEADER_BYTES));
    if (this.header === null) this.offset = 0;
    this.isDamaged = this.header === null || size < this.header.resumeAt;
  }

  /** Its format. With no header it is read as the present one, which includes the older. */
  get version(): number {
    return this.header?.visitcron ?? lines.FORMAT_VERSION;
  }

  /**
   * An older format takes no entries, since its other readers would drop their new fields. Nor does
   * a shared file, since they would show in the other folder's state too.
   */
  get isWritable(): boolean {
    if (this.sealed || this.isShared) return false;
    return !this.isDamaged && this.version === lines.FORMAT_VERSION;
  }

  /** Nothing may use the ledger or append until `readToEnd` has resolved. */
  get isBusy(): boolean {
    return this.awaited !== null || this.transactions.isApplying;
  }

  /** If this file continues from that one, takes over its ledger, and skips the snapshot. */
  resumeFrom(previous: JournalFile): boolean {
    const { header } = this;
    if (!header || this.isDamaged || previous.isDamaged || !previous.sealed) return false;
    if (header.follows !== previous.header?.id) return false;
    const relocation = Moves.read(this.reader, header, previous.offset);
    if (relocation === null) return false;
    this.ledger = previous.ledger;
    this.ledger.relocate(this.reader, relocation);
    this.offset = header.resumeAt;
    return true;
  }

  /** False if the file was deleted or replaced. Notes it as damage if the file was cut short. */
  isAtPath(): boolean {
    const stats = statIfThere(this.path);
    if (stats?.ino !== this.inode) return false;
    if (stats.size < this.offset) this.noteTruncation(stats.size);
    if (stats.nlink > 1) this.isShared ||= this.hasForeignName();
    return true;
  }

  /** Applies a bounded amount of what others wrote. False if there may be more. */
  readSome(): boolean {
    if (this.transactions.isApplying) {
      this.transactions.applySome(this.ledger, this.reader);
      return false;
    }
    if (!this.sealed && !this.scan()) return false;
    if (this.awaited && !this.sealed) this.noteTruncation(fs.fstatSync(this.fd).size);
    this.awaited = null;
    return true;
  }

  async readToEnd(): Promise<void> {
    // A transaction is begun only in a turn of its own, when no caller is about to use the ledger.
    if (this.transactions.isApplying) await setImmediate();
    while (!this.isClosed && !this.readSome()) await setImmediate();
  }

  /** The state at `offset`. */
  snapshot(): Iterable<SnapshotPart> {
    while (this.transactions.isApplying) this.readSome();
    return this.ledger.snapshot();
  }

  /**
   * Writes the entry, applies what others wrote before it, and then gives its own outcome. That
   * takes a promise only if they have committed a transaction.
   */
  append<E extends Entry>(entry: E): Appended<E> | Promise<Appended<E>> {
    const line = lines.frame(this.tag, encode(entry));
    const length = this.write(line);
    // If the file ends with our line, nobody wrote in between, and there is nothing to read.
    if (fs.readSync(this.fd, this.chunk, 0, 2, this.offset + length - 1) === 1) {
      this.offset += length;
      return this.ledger.apply(entry, this.offset - length + 1);
    }
    let outcome: Appended<E> = DISCARDED;
    const apply = (address: number) => {
      outcome = this.ledger.apply(entry, address);
    };
    this.awaited = { line: Buffer.from(line).subarray(1, -1), apply };
    try {
      while (this.awaited && !this.transactions.isApplying) this.readSome();
    } catch (error) {
      this.awaited = null;
      throw error;
    }
    return this.awaited ? this.readToEnd().then(() => outcome) : outcome;
  }

  /** Gives the number of bytes. The line is not applied until it is read back. */
  write(line: string): number {
    const length = fs.writeSync(this.fd, line);
    // Writing the rest could put it after another writer's line.
    if (length !== Buffer.byteLength(line)) throw noRoom(this.path);
    return length;
  }

  /** Ends the file for all writers, and applies what came before. */
  seal(): void {
    if (this.sealed) return;
    this.write(lines.frame(this.tag, lines.SEAL));
    while (!this.readSome());
    if (!this.sealed) throw new Error(`${this.path} is being changed by another program`);
  }

  /** Makes a write the file's last change, by which old-journals.ts tells a leftover from a backup. */
  sealAgain(): void {
    this.write(lines.frame(this.tag, lines.SEAL));
  }

  /** Torn lines become blank ones, since at the end of a copy they would look like damage. */
  copyOf(start: number, end: number): Buffer {
    const bytes = this.reader.bytes(start, end);
    if (bytes.length < end - start) this.isDamaged = true;
    for (const [from, to] of this.tears) {
      if (from < end && to > start)
        bytes.subarray(Math.max(0, from - start), to - start).fill(LINE_FEED);
    }
    return bytes;
  }

  sync(): Promise<void> {
    return this.syncs.add(null);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.reader.close();
    await this.syncs.idle();
    if (this.borrowedFd !== undefined) return;
    // Closing a deleted file frees its blocks, which takes too long for the event loop.
    await new Promise((resolve) => fs.close(this.fd, resolve));
  }

  private async syncNow(): Promise<void> {
    const confirmations = this.transactions.takeConfirmations();
    // The file's name has to be as durable as its content.
    const name = this.isNameSynced || syncFolder(dirname(this.path));
    await Promise.all([promisify(fs.fdatasync)(this.fd), name]);
    this.isNameSynced = true;
    // The transactions count without them, so a full disk is no reason to reject.
    if (this.isWritable) for (const line of confirmations) unless(NO_ROOM, () => this.write(line));
  }

  /**
   * A new journal keeps its draft's name for a moment. That name is looked for before the links are
   * counted, since it may be removed in between.
   */
  private hasForeignName(): boolean {
    const isDraft = fs.existsSync(draftPath(dirname(this.path), this.header?.id ?? ''));
    return fs.fstatSync(this.fd).nlink > (isDraft ? 2 : 1);
  }

  private noteTruncation(size: number): void {
    this.isDamaged = true;
    this.offset = size;
  }

  /** Applies the whole lines of one chunk, up to an awaited line or a commit. True at the end. */
  private scan(): boolean {
    let buffer = this.chunk;
    let length = fs.readSync(this.fd, buffer, 0, buffer.length, this.offset);
    this.endsMidLine = false;
    if (length === 0) return true;
    // Telling a torn line from a damaged one takes the byte after it, so the last byte of a full
    // buffer is only looked at.
    while (length === buffer.length && !buffer.subarray(0, -1).includes(LINE_FEED)) {
      buffer = Buffer.concat([buffer], 2 * length);
      length += fs.readSync(this.fd, buffer, length, length, this.offset + length);
    }
    const isLast = length < buffer.length;
    const bytes = buffer.subarray(0, isLast ? length : -1);
    let start = 0;
    for (let end = bytes.indexOf(LINE_FEED); end >= 0; end = bytes.indexOf(LINE_FEED, start)) {
      const { awaited } = this;
      const following = end + 1 < length ? buffer[end + 1] : undefined;
      if (end > start) this.applyLine(bytes.subarray(start, end), following);
      if (this.sealed) return true;
      this.offset += end + 1 - start;
      start = end + 1;
      if (awaited !== this.awaited || this.transactions.isApplying) return false;
    }
    this.endsMidLine = isLast && start < length;
    return isLast;
  }

  private applyLine(line: Buffer, following: number | undefined): void {
    const { awaited, offset } = this;
    if (awaited?.line.equals(line)) {
      this.awaited = null;
      awaited.apply(offset);
      return;
    }
    const json = lines.jsonOf(line);
    const tag = json ? lines.tagOf(line, json) : '';
    if (json === null) {
      if (lines.isTorn(line, following)) this.tears.push([offset, offset + line.length]);
      else this.isDamaged = true;
    } else if (tag.startsWith(lines.STAGED)) this.transactions.read(tag, json, offset);
    else if (json.length === SEAL.length && json.equals(SEAL)) this.sealed = true;
    else if (tag !== lines.MOVES_TAG) {
      const entry = decode(json);
      if (entry) this.ledger.replay(entry, offset);
      else this.isDamaged = true;
    }
  }
}
