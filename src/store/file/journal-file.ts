import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { type Entry, Ledger, type Outcome } from '../ledger/ledger.js';
import { type Packed, pack, unpack } from './codec.js';
import { syncFolder } from './folder.js';
import * as lines from './lines.js';
import { draftPath } from './names.js';

const CHUNK_BYTES = 64 * 1024;
const LINE_FEED = 10;

/** What `append` gives when the line came after the seal, and so counts for nobody. */
export const DISCARDED = Symbol('discarded');

/**
 * One journal file: a snapshot, then entries, then perhaps a seal. Appends are atomic, so the file
 * puts all writers' entries in one order, and reading it back tells a writer whether it won.
 */
export class JournalFile {
  readonly header: lines.Header | null;
  readonly ledger: Ledger;
  /** Everything before this has been applied. Once sealed, it is where the seal starts. */
  offset = lines.HEADER_BYTES;
  sealed = false;
  damage: 'torn' | 'damaged' | null = null;
  /** Bytes without a line end follow `offset`. */
  endsMidLine = false;
  readonly inode: number;
  private readonly fd: number;
  /** It also has a name in another folder, as after `cp -al`. */
  private isShared = false;
  private readonly chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  private folderSynced: Promise<void> | null = null;
  private readonly syncs = new Set<Promise<void>>();

  constructor(
    readonly path: string,
    readonly number: number,
    private readonly tag: string,
    /** If this file continues from that one, its ledger is kept and the snapshot is not read. */
    previous: JournalFile | null,
    /** For a file that has no name any more. Whoever lends the descriptor closes it. */
    private readonly borrowedFd?: number,
  ) {
    this.fd = borrowedFd ?? fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_APPEND);
    const { ino, size } = fs.fstatSync(this.fd);
    this.inode = ino;
    this.header = lines.readHeader(this.bytes(0, lines.HEADER_BYTES));
    if (this.header === null) this.offset = 0;
    if (this.header === null || size < this.header.resumeAt) this.damage = 'damaged';
    const resumes = previous?.damage === null && this.header?.follows === previous.header?.id;
    if (resumes && this.damage === null) this.offset = (this.header as lines.Header).resumeAt;
    this.ledger = resumes && this.damage === null ? previous.ledger : new Ledger();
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
    return this.damage === null && this.version === lines.FORMAT_VERSION;
  }

  /** False if the file was deleted or replaced. Notes it as damage if the file was cut short. */
  isAtPath(): boolean {
    const stats = fs.statSync(this.path, { throwIfNoEntry: false });
    if (stats?.ino !== this.inode) return false;
    if (stats.size < this.offset) this.noteTruncation(stats.size);
    if (stats.nlink > 1) this.isShared ||= this.hasForeignName();
    return true;
  }

  /** Applies a bounded amount of what others wrote. False if there may be more. */
  readSome(): boolean {
    return this.sealed || this.scan(null) === null;
  }

  /** Writes the entry, applies what others wrote before it, and then gives its own outcome. */
  append<E extends Entry>(entry: E): Outcome<E> | typeof DISCARDED {
    const line = lines.frame(this.tag, JSON.stringify(pack(entry)));
    const length = this.write(line);
    // If the file ends with our line, nobody wrote in between, and there is nothing to read.
    if (fs.readSync(this.fd, this.chunk, 0, 2, this.offset + length - 1) === 1) {
      this.offset += length;
      return this.ledger.apply(entry);
    }
    const own = line.slice(1, -1);
    while (!this.sealed) {
      const found = this.scan(own);
      if (found === true) return this.ledger.apply(entry);
      if (found === null && !this.sealed) {
        this.noteTruncation(fs.fstatSync(this.fd).size);
        break;
      }
    }
    return DISCARDED;
  }

  /** Ends the file for all writers, and applies what came before. */
  seal(): void {
    if (this.sealed) return;
    this.write(lines.frame(this.tag, lines.SEAL));
    while (!this.readSome());
    if (!this.sealed) throw new Error(`${this.path} is being changed by another program`);
  }

  /** Makes a write the last change to a sealed file, by which `sortOldJournals` knows a leftover. */
  sealAgain(): void {
    this.write(lines.frame(this.tag, lines.SEAL));
  }

  bytes(start: number, end: number): Buffer {
    const buffer = Buffer.alloc(end - start);
    fs.readSync(this.fd, buffer, 0, buffer.length, start);
    return buffer;
  }

  async sync(): Promise<void> {
    // The file's name has to be as durable as its content.
    this.folderSynced ??= syncFolder(dirname(this.path)).catch((error) => {
      this.folderSynced = null;
      throw error;
    });
    const data: Promise<void> = promisify(fs.fdatasync)(this.fd).finally(() =>
      this.syncs.delete(data),
    );
    this.syncs.add(data);
    await Promise.all([data, this.folderSynced]);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.syncs);
    if (this.borrowedFd !== undefined) return;
    // Closing a deleted file frees its blocks, which takes too long for the event loop.
    await new Promise((resolve) => fs.close(this.fd, resolve));
  }

  /** A new journal is for a moment also its draft. That name goes first, so it is looked at first. */
  private hasForeignName(): boolean {
    const isDraft = fs.existsSync(draftPath(dirname(this.path), this.header?.id ?? ''));
    return fs.fstatSync(this.fd).nlink > (isDraft ? 2 : 1);
  }

  private noteTruncation(size: number): void {
    this.damage = 'damaged';
    this.offset = size;
  }

  private write(line: string): number {
    const length = fs.writeSync(this.fd, line);
    if (length === Buffer.byteLength(line)) return length;
    // Writing the rest could put it after another writer's line.
    throw Object.assign(new Error(`ENOSPC: no room to write to ${this.path}`), { code: 'ENOSPC' });
  }

  /** Applies whole lines up to `own`. True if it met that, null at the end, else false. */
  private scan(own: string | null): boolean | null {
    let buffer = this.chunk;
    let length = fs.readSync(this.fd, buffer, 0, buffer.length, this.offset);
    this.endsMidLine = false;
    if (length === 0) return null;
    while (length === buffer.length && !buffer.includes(LINE_FEED)) {
      buffer = Buffer.allocUnsafe(buffer.length * 4);
      length = fs.readSync(this.fd, buffer, 0, buffer.length, this.offset);
    }
    const bytes = buffer.subarray(0, length);
    let start = 0;
    for (let end = bytes.indexOf(LINE_FEED); end >= 0; end = bytes.indexOf(LINE_FEED, start)) {
      const line = end === start ? '' : bytes.toString('utf8', start, end);
      if (line !== '' && line !== own) this.applyLine(line, bytes[end + 1]);
      if (this.sealed) return null;
      this.offset += end + 1 - start;
      start = end + 1;
      if (line === own) return true;
    }
    if (length === buffer.length) return false;
    this.endsMidLine = start < length;
    return null;
  }

  private applyLine(line: string, following: number | undefined): void {
    const json = lines.unframe(line);
    if (json === lines.SEAL) this.sealed = true;
    // Any other whole line is a header that has slipped from its place.
    else if (json?.startsWith('[')) this.ledger.apply(unpack(JSON.parse(json) as Packed));
    // A torn line has no line feed of its own: the one after it opens the next line.
    else if (following !== LINE_FEED && lines.looksTorn(line)) this.damage ??= 'torn';
    else this.damage = 'damaged';
  }
}
