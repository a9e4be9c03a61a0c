import { createHash } from 'node:crypto';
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

const FILES_PER_SYNC = 32;
const NAME = /^spilled-(\d{16})-([0-9a-f]{32})\.xml$/;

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
 * added. Each has a second link under `.ids`, by which any process finds a spilled id at once.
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

  holds(id: string): boolean {
    return (fs.statSync(this.markOf(keyOf(id)), { throwIfNoEntry: false })?.nlink ?? 0) > 1;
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

  /** Frees the id of a file that was removed, unless a later task has spilled with that id. */
  forget(name: string): void {
    const key = NAME.exec(name)?.[2];
    const stats = key && fs.statSync(this.markOf(key), { throwIfNoEntry: false });
    if (stats && stats.nlink === 1) fs.rmSync(this.markOf(key), { force: true });
  }

  private markOf(key: string): string {
    return join(this.dir, '.ids', key);
  }

  private async write(batch: SpilledTask[]): Promise<(string | null)[]> {
    makePrivateFolder(join(this.dir, '.ids'));
    const drafts = batch.map(({ id, document }) => {
      this.stamp = Math.max(this.stamp + 1, Date.now() * 1000);
      const name = `spilled-${String(this.stamp).padStart(16, '0')}-${keyOf(id)}.xml`;
      return { id, document, name, path: join(this.dir, `.${name}.${process.pid}.tmp`) };
    });
    try {
      const saved = await Promise.allSettled(drafts.map(save));
      for (const result of saved) if (result.status === 'rejected') throw result.reason;
      const names = drafts.map(({ id, name, path }) => {
        if (this.holds(id)) return null;
        const [target, mark] = [join(this.dir, name), this.markOf(keyOf(id))];
        // The mark comes second, so that a crash cannot leave one that stands for no task.
        fs.renameSync(path, target);
        this.forget(name);
        const link = () => unless(['ENOENT'], () => fs.linkSync(target, mark));
        if (succeeds(['EEXIST'], link)) return name;
        // Another process has spilled the same id in this instant.
        fs.rmSync(target, { force: true });
        return null;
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
