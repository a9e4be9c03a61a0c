import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Batcher, nextTick } from '../store/batcher.js';
import {
  createPrivateFile,
  makePrivateFolder,
  succeeds,
  syncFolder,
  unless,
} from '../store/file/folder.js';
import { namesIn } from '../store/file/names.js';

const FILES_PER_SYNC = 32;
const NAME = /^spilled-(\d{16})-([0-9a-f]{32})\.xml$/;
/** A spill ends in a comment that names its draft, and within that name, the spill itself. */
const SIGNATURE = /<!-- (\.(spilled-[\w-]+\.xml)\.\w+\.tmp) -->\n$/;
const SIGNATURE_BYTES = 128;

/** The folder that a file is moved to while a process adds its task to the store. */
export const TAKING = '.taking';

const fdatasync = promisify(fs.fdatasync);

interface SpilledTask {
  id: string;
  document: string;
}

export function isSpill(name: string): boolean {
  return NAME.test(name);
}

export function spilledAt(name: string): number {
  return Math.floor(Number(NAME.exec(name)?.[1]) / 1000);
}

/** Stands for a task's id in the names of files. */
export function keyOf(id: string): string {
  return createHash('sha256').update(id, 'utf16le').digest('hex').slice(0, 32);
}

/**
 * Writes tasks that found the queue full into the pickup folder. Their names sort in the order
 * added. Each has a mark under `.ids`, by which any process finds a spilled id at once. A mark is
 * made as a second link, so that only one writer can win an id. It is judged by the name that it
 * holds, since backups add links and break them.
 */
export class Spill {
  private readonly writes = new Batcher<SpilledTask, string | null>({
    gather: nextTick,
    size: () => FILES_PER_SYNC,
    write: (batch) => this.write(batch),
  });
  private stamp = 0;

  constructor(private readonly dir: string) {}

  get isWriting(): boolean {
    return this.writes.isBusy;
  }

  /** Whether the id's file is in the folder, or is being taken from it. */
  holds(id: string): boolean {
    const key = keyOf(id);
    const mark = this.readMark(key);
    if (mark === undefined) return false;
    const { draft, name } = mark;
    // Its writer may have died just after making the mark.
    if (draft && name) this.publish(draft, name);
    const has = (dir: string) => namesIn(dir).some((file) => file.endsWith(name ?? `${key}.xml`));
    const isWaiting = name ? fs.existsSync(join(this.dir, name)) : has(this.dir);
    return isWaiting || has(join(this.dir, TAKING));
  }

  /** Resolves once it is on disk, with the file's name, or with null if the id is there already. */
  add(id: string, document: string, after: string | undefined): Promise<string | null> {
    // Even if the clock has gone back, it sorts after those that are there.
    this.stamp = Math.max(this.stamp, Number(NAME.exec(after ?? '')?.[1] ?? 0));
    return this.writes.add({ id, document });
  }

  /** Frees the id of a task that the store has had, though its file is still there. */
  release(id: string): void {
    fs.rmSync(this.markOf(keyOf(id)), { force: true });
  }

  /** Frees the id of a file that is done with, unless a later task has spilled with that id. */
  forget(name: string): void {
    const key = NAME.exec(name)?.[2];
    const mark = key && this.readMark(key);
    if (mark && (mark.name ?? name) === name) fs.rmSync(this.markOf(key), { force: true });
  }

  /** Undefined if there is none. A mark of version 0.1.0 holds no names. */
  private readMark(key: string): { draft?: string; name?: string } | undefined {
    const path = this.markOf(key);
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    const fd = stats && unless(['ENOENT'], () => fs.openSync(path, 'r'));
    if (fd === undefined) return undefined;
    try {
      const end = Buffer.alloc(SIGNATURE_BYTES);
      const length = fs.readSync(fd, end, {
        position: Math.max(0, fs.fstatSync(fd).size - end.length),
      });
      const [, draft, name] = SIGNATURE.exec(end.toString('latin1', 0, length)) ?? [];
      return { draft, name };
    } finally {
      fs.closeSync(fd);
    }
  }

  /** Does nothing if another process has done it. */
  private publish(draft: string, name: string): void {
    unless(['ENOENT'], () => fs.renameSync(join(this.dir, draft), join(this.dir, name)));
  }

  /** Makes the id's mark, in place of one whose file is gone. False if the id is spilled already. */
  private mark(id: string, path: string): boolean {
    const link = () => succeeds(['EEXIST'], () => fs.linkSync(path, this.markOf(keyOf(id))));
    if (link()) return true;
    if (this.holds(id)) return false;
    this.release(id);
    return link();
  }

  private markOf(key: string): string {
    return join(this.dir, '.ids', key);
  }

  private async write(batch: SpilledTask[]): Promise<(string | null)[]> {
    makePrivateFolder(join(this.dir, '.ids'));
    const drafts = batch.map(({ id, document }) => {
      this.stamp = Math.max(this.stamp + 1, Date.now() * 1000);
      const name = `spilled-${String(this.stamp).padStart(16, '0')}-${keyOf(id)}.xml`;
      const draft = `.${name}.${randomBytes(4).toString('hex')}.tmp`;
      const path = join(this.dir, draft);
      return { id, name, draft, path, document: `${document}<!-- ${draft} -->\n` };
    });
    try {
      const saved = await Promise.allSettled(drafts.map(save));
      for (const result of saved) if (result.status === 'rejected') throw result.reason;
      const names = drafts.map(({ id, name, draft, path }) => {
        // The mark comes first, so that a crash cannot leave a task whose id looks free.
        if (!this.mark(id, path)) return null;
        this.publish(draft, name);
        return name;
      });
      await syncFolder(this.dir);
      return names;
    } finally {
      for (const { path } of drafts) fs.rmSync(path, { force: true });
    }
  }
}

async function save({ path, document }: { path: string; document: string }): Promise<void> {
  const fd = createPrivateFile(path);
  try {
    fs.writeFileSync(fd, document);
    await fdatasync(fd);
  } finally {
    fs.closeSync(fd);
  }
}
