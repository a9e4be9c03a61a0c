import * as fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Batcher, nextTick, portions } from '../store/batcher.js';
import {
  createPrivateFile,
  discard,
  makePrivateFolder,
  rename,
  syncFolder,
  unless,
} from '../store/file/folder.js';
import { namesIn } from '../store/file/names.js';
import { Marks, trailerOf } from './marks.js';
import { draftName, keyOf, spillName, stampIn } from './names.js';
import { subfolder, TAKING } from './subfolders.js';

/** What is written between two syncs of the folder, and so in one turn of the event loop. */
const BATCH = { items: 32, characters: 1024 * 1024 };

const fdatasync = promisify(fs.fdatasync);

interface SpilledTask {
  id: string;
  document: string;
}

/**
 * Writes tasks that found the queue full into the pickup folder. Their names sort in the order
 * added. Each is written as a draft, then gets the mark of its id, and only then its name, so that
 * a crash cannot leave a task whose id looks free.
 */
export class Spill {
  readonly marks: Marks;
  private readonly writes = new Batcher<SpilledTask, string | null>({
    gather: nextTick,
    size: (waiting) =>
      portions(waiting, BATCH, ({ document }) => document.length).next().value.length,
    write: (batch) => this.write(batch),
  });
  private stamp = 0;

  constructor(private readonly dir: string) {
    this.marks = new Marks(dir);
  }

  get isWriting(): boolean {
    return this.writes.isBusy;
  }

  /** Whether the id's file is in the folder, or is being taken from it. */
  holds(id: string): boolean {
    const key = keyOf(id);
    const mark = this.marks.read(key);
    if (mark === undefined) return false;
    const { draft, name } = mark;
    // Its writer may have died just after making the mark.
    if (draft) this.publish(draft, name);
    const has = (dir: string) => namesIn(dir).some((file) => file.endsWith(name ?? `${key}.xml`));
    const isWaiting = name ? fs.existsSync(join(this.dir, name)) : has(this.dir);
    return isWaiting || has(subfolder(this.dir, TAKING));
  }

  /** Resolves once it is on disk, with the file's name, or with null if the id is there already. */
  add(id: string, document: string, after = ''): Promise<string | null> {
    // Even if the clock has gone back, it sorts after those that are there.
    this.stamp = Math.max(this.stamp, stampIn(after));
    return this.writes.add({ id, document });
  }

  /** Does nothing if another process has done it. */
  private publish(draft: string, name: string): void {
    unless(['ENOENT'], () => rename(join(this.dir, draft), join(this.dir, name)));
  }

  /** Makes the id's mark, in place of one whose file is gone. False if the id is spilled already. */
  private mark(id: string, draft: string): boolean {
    const key = keyOf(id);
    if (this.marks.make(key, draft)) return true;
    if (this.holds(id)) return false;
    this.marks.remove(key);
    return this.marks.make(key, draft);
  }

  private async write(batch: SpilledTask[]): Promise<(string | null)[]> {
    makePrivateFolder(this.dir);
    const drafts = batch.map(({ id, document }) => {
      this.stamp = Math.max(this.stamp + 1, Date.now() * 1000);
      const name = spillName(this.stamp, id);
      const draft = draftName(name);
      const path = join(this.dir, draft);
      return { id, name, draft, path, document: document + trailerOf(draft) };
    });
    try {
      const saved = await Promise.allSettled(drafts.map(save));
      for (const result of saved) if (result.status === 'rejected') throw result.reason;
      const names = drafts.map(({ id, name, draft }) => {
        if (!this.mark(id, draft)) return null;
        this.publish(draft, name);
        return name;
      });
      await Promise.all([syncFolder(this.dir), this.marks.sync()]);
      return names;
    } finally {
      for (const { path } of drafts) discard(path);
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
