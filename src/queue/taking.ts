import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { makePrivateFolder, rename, succeeds, syncFolder } from '../store/file/folder.js';
import { namesIn } from '../store/file/names.js';
import { shortName } from './names.js';
import { subfolder, TAKING } from './subfolders.js';

/** In place of the name of a file whose task the store has had. No file can be called this. */
export const DELIVERED = '';

/** A file under `.taking`, named receipt~member~name. */
export interface Taken {
  receipt: string;
  member: string;
  name: string;
  path: string;
}

/** The folder `.taking`. A rename into it gives a file to one process, and the file a receipt. */
export class Taking {
  constructor(
    private readonly dir: string,
    private readonly me: string,
  ) {}

  /** The files of all processes, in the order taken. */
  files(): Taken[] {
    const { folder } = this;
    return namesIn(folder)
      .sort()
      .map((file) => {
        const [receipt = '', member = '', ...rest] = file.split('~');
        // A stray file, whose name has no such parts, must not pass for delivered and be deleted.
        const name = rest.length > 0 ? rest.join('~') : file;
        return { receipt, member, name, path: join(folder, file) };
      });
  }

  /** Takes files from the pickup folder, up to the first that another process has taken. */
  take(names: string[]): Taken[] {
    const batch = randomUUID();
    return this.claim(
      names.map((name, index) => ({
        // Receipts sort in the order taken, for whoever has to finish the batch.
        receipt: `${batch}-${String(index).padStart(2, '0')}`,
        name: shortName(name),
        path: join(this.dir, name),
      })),
    );
  }

  /** Moves files here under our name, up to the first that another process has moved. */
  claim(files: Omit<Taken, 'member'>[]): Taken[] {
    const taken: Taken[] = [];
    if (files.length === 0) return taken;
    const { folder, me: member } = this;
    makePrivateFolder(folder);
    for (const { receipt, name, path: from } of files) {
      const path = join(folder, `${receipt}~${member}~${name}`);
      if (!succeeds(['ENOENT'], () => rename(from, path))) break;
      taken.push({ receipt, member, name, path });
    }
    return taken;
  }

  sync(): Promise<void> {
    return syncFolder(this.folder);
  }

  private get folder(): string {
    return subfolder(this.dir, TAKING);
  }
}
