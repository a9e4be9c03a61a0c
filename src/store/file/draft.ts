import * as fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createPrivateFile } from './folder.js';

const SLICE_BYTES = 128 * 1024;
/** Syncing as it goes keeps the last sync short, and a long one would make the draft look dead. */
const SYNC_BYTES = 16 * 1024 * 1024;

/** A file that is written from start to end, in slices between which the event loop turns. */
export class Draft {
  /** The bytes that have been added, written or not. */
  size = 0;
  private readonly fd: number;
  private readonly slice = Buffer.allocUnsafe(2 * SLICE_BYTES);
  private written = 0;
  private pausedAt = 0;
  private syncedAt = 0;
  private isClosed = false;

  constructor(readonly path: string) {
    this.fd = createPrivateFile(path);
  }

  /** Whether it is time to `pause`. */
  get isDue(): boolean {
    return this.size - this.pausedAt >= SLICE_BYTES;
  }

  get unsynced(): number {
    return this.size - this.syncedAt;
  }

  add(data: string | Buffer): void {
    const length = Buffer.byteLength(data);
    if (this.size - this.written + length > this.slice.length) this.flush();
    const start = this.size - this.written;
    this.size += length;
    if (length > this.slice.length) {
      fs.writeFileSync(this.fd, data);
      this.written = this.size;
    } else if (typeof data === 'string') this.slice.write(data, start);
    else data.copy(this.slice, start);
  }

  flush(): void {
    fs.writeFileSync(this.fd, this.slice.subarray(0, this.size - this.written));
    this.written = this.size;
  }

  async pause(): Promise<void> {
    this.flush();
    this.pausedAt = this.size;
    await (this.unsynced >= SYNC_BYTES ? this.sync() : setImmediate());
  }

  /** Overwrites the first bytes. */
  setStart(text: string): void {
    this.flush();
    // As bytes, since Deno ignores the position that is given with a string.
    const bytes = Buffer.from(text);
    fs.writeSync(this.fd, bytes, 0, bytes.length, 0);
  }

  async sync(): Promise<void> {
    this.flush();
    this.syncedAt = this.size;
    await promisify(fs.fdatasync)(this.fd);
  }

  close(): void {
    if (!this.isClosed) fs.closeSync(this.fd);
    this.isClosed = true;
  }
}
